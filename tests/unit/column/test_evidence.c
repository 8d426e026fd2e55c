#include <math.h>

#include "check.h"
#include "column/cast.h"
#include "column/evidence.h"
#include "column/format.h"
#include "column/number.h"

static const Type numbers[] = {
    {TYPE_BYTE},   {TYPE_SHORT},         {TYPE_INTEGER},        {TYPE_LONG},           {TYPE_FLOAT},
    {TYPE_DOUBLE}, {TYPE_DECIMAL, 1, 1}, {TYPE_DECIMAL, 15, 4}, {TYPE_DECIMAL, 20, 0}, {TYPE_DECIMAL, 38, 18}};

static bool is_real(Type type) { return type.kind == TYPE_FLOAT || type.kind == TYPE_DOUBLE; }

/* Fills it with the ends of its type's range, and gives their evidence. */
static Evidence fill_with_extremes(Column *column) {
    Type type = column->type;
    Evidence evidence = evidence_of_type(type);
    column_append_null(column);
    if (is_real(type)) {
        column_append_real(column, 0.1);
        column_append_real(column, -INFINITY);
        return evidence;
    }
    bool is_decimal = type.kind == TYPE_DECIMAL;
    Int128 limit = is_decimal ? (Int128)power_of_ten(type.precision) : (Int128)1 << (8 * type_width(type) - 1);
    column_append_integer(column, limit - 1);
    column_append_integer(column, is_decimal - limit);
    if (type.kind == TYPE_LONG || type.precision > 15) evidence.seen |= SEEN_BEYOND_DOUBLE;
    return evidence;
}

static void assert_survives(const Column *column, Type shared) {
    Error error;
    Column wide = {.type = shared}, back = {.type = column->type};
    assert_ok(column_cast(column, &wide, &error));
    assert_true(column_is_null(&wide, 0));
    if (!is_real(column->type)) assert_ok(column_cast(&wide, &back, &error));
    for (size_t i = 1; i < column->count; i++)
        assert_true(is_real(column->type) ? column_real(&wide, i) == column_real(column, i)
                                          : column_integer(&back, i) == column_integer(column, i));
    column_free(&wide);
    column_free(&back);
}

static void a_declared_type_is_kept(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        Column column = {.type = numbers[i]};
        assert_true(type_equal(evidence_type(fill_with_extremes(&column)), numbers[i]));
        column_free(&column);
    }
}

static void the_type_of_any_two_holds_both(void **state) {
    (void)state;
    size_t text_count = 0;
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        for (size_t k = 0; k < i; k++) {
            Column a = {.type = numbers[i]}, b = {.type = numbers[k]};
            Type shared = evidence_type(evidence_merge(fill_with_extremes(&a), fill_with_extremes(&b)));
            text_count += shared.kind == TYPE_STRING;
            if (shared.kind != TYPE_STRING) {
                assert_survives(&a, shared);
                assert_survives(&b, shared);
            }
            column_free(&a);
            column_free(&b);
        }
    }
    assert_int_equal(text_count, 6); /* The two reals, each with the long and the two widest decimals. */
}

static void times_show_the_digits_that_they_need(void **state) {
    (void)state;
    char text[FORMAT_SIZE];
    assert_string_equal(format_time(0, text), "00:00:00");
    assert_string_equal(format_time(INT64_C(3723500000000), text), "01:02:03.500");
    assert_string_equal(format_timestamp(1, text), "1970-01-01T00:00:00.000001");
    assert_string_equal(format_timestamp_nanos(-1, text), "1969-12-31T23:59:59.999999999");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_declared_type_is_kept),
        cmocka_unit_test(the_type_of_any_two_holds_both),
        cmocka_unit_test(times_show_the_digits_that_they_need),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
