/* The choices that the writer makes, as the footer shows them. */
#include <math.h>

#include "fixture.h"
#include "parquet/metadata.h"
#include "store/memory.h"

static Error error;
static Fixture fixture;
static Field field;
static const Schema schema = {&field, 1};
static Batch rows;
static ParquetFile *file;

static int tear_down(void **state) {
    (void)state;
    parquet_file_close(file);
    file = NULL;
    batch_free(&rows);
    fixture_close(&fixture);
    fixture = (Fixture){0};
    return 0;
}

static Column *begin_column(Type type, size_t memory_bytes) {
    tear_down(NULL);
    fixture_open(&fixture, (JobSettings){.seed = 1, .memory_bytes = memory_bytes});
    field = (Field){"value", type};
    assert_ok(batch_init(&rows, &schema, &error));
    return rows.columns;
}

static const Chunk *chunk_of(size_t row_group) { return file->row_groups[row_group].chunks; }

static const Chunk *write_column(size_t row_group_rows) {
    rows.row_count = rows.columns->count;
    file = fixture_write(&fixture, "rows", &schema, &rows, row_group_rows);
    assert_file_holds(file, &schema, &rows);
    return chunk_of(0);
}

static void repeated_values_take_only_their_bits(void **state) {
    (void)state;
    for (size_t i = 1; i < every_type.count; i++) {
        for (int small = 0; small < 2; small++) {
            Column *column = begin_column(every_type.fields[i].type, 0);
            fixture_fill_column(&fixture, &field, (Mix){16, .small = small}, 20000, column);
            const Chunk *chunk = write_column(20000);
            assert_in_range(chunk->dictionary_size, 1, 4000);
            assert_in_range(chunk->size - chunk->dictionary_size, 1, 20000 / 2 + 500);
        }
    }
}

static void indices_of_every_width(void **state) {
    (void)state;
    Column *column = begin_column((Type){TYPE_INTEGER}, 0);
    for (size_t row = 0; row < 300000; row++) column_append_integer(column, row % 2 ? row / 2 : row / 7);
    assert_true(write_column(1 << 20)->dictionary_size > 150000);
}

static void distinct_values_drop_the_dictionary_for_later_row_groups_too(void **state) {
    (void)state;
    Column *column = begin_column((Type){TYPE_LONG}, 0);
    fixture_fill_column(&fixture, &field, (Mix){0}, 90000, column);
    assert_in_range(write_column(30000)->dictionary_size, 0, 1000 * 8);
    assert_int_equal(chunk_of(1)->dictionary_size + chunk_of(2)->dictionary_size, 0);
    assert_in_range(chunk_of(2)->size, 30000 * 8, 30000 * 8 + 400);
}

static void a_dictionary_that_overflows_keeps_its_pages(void **state) {
    (void)state;
    Column *column = begin_column((Type){TYPE_STRING}, 0);
    fixture_fill_column(&fixture, &field, (Mix){10}, 6000, column);
    fixture_fill_column(&fixture, &field, (Mix){0, .null_percent = 5}, 24000, column);
    const Chunk *chunk = write_column(30000);
    assert_true(chunk->dictionary_size > 0);
    assert_true(chunk->uncompressed_size > column->values.size / 2);
}

static void compression_resumes_when_values_shrink_again(void **state) {
    (void)state;
    Column *column = begin_column((Type){TYPE_LONG}, 0);
    fixture_fill_column(&fixture, &field, (Mix){0}, 30000, column);
    for (size_t row = 0; row < 600000; row++) column_append_integer(column, 7);
    assert_in_range(write_column(1 << 20)->size, 30000 * 8, 630000 * 8 / 2);
}

static void a_constant_is_one_run_and_is_read_as_a_constant(void **state) {
    (void)state;
    Column *column = begin_column((Type){TYPE_STRING}, 0);
    column_append_bytes(column, BYTES("sales/2024.csv"));
    column->constant = true;
    rows.row_count = 500000;
    fixture_begin(&fixture, "rows", &schema, 1 << 20);
    assert_ok(parquet_writer_append(fixture.writer, &rows, &error));
    file = fixture_finish(&fixture, "rows");
    assert_in_range(chunk_of(0)->size, 1, 100);
    ParquetScan *scan;
    const Batch *batch;
    assert_ok(parquet_scan_open(file, 0, &schema, &scan, &error));
    assert_ok(parquet_scan_next(scan, &batch, &error));
    assert_true(batch->columns->constant && same_value(batch->columns, 0, column, 0));
    parquet_scan_close(scan);
}

static void row_groups_end_early_to_fit_in_memory(void **state) {
    (void)state;
    Column *column = begin_column((Type){TYPE_BINARY}, MIB);
    fixture_fill_column(&fixture, &field, (Mix){0}, 100000, column);
    write_column(1 << 20);
    for (size_t group = 0; group < file->row_group_count; group++) assert_in_range(chunk_of(group)->size, 1, MIB / 2);
}

/* The dictionaries of many columns must leave room for rows, whether they pay or not. */
static void wide_tables_get_sizeable_row_groups(void **state) {
    (void)state;
    Field fields[100];
    for (size_t i = 0; i < COUNT_OF(fields); i++) fields[i] = (Field){"value", {i % 2 ? TYPE_LONG : TYPE_STRING}};
    const Schema wide = {fields, COUNT_OF(fields)};
    for (uint64_t distinct_count = 10; distinct_count <= 100000; distinct_count *= 10) {
        tear_down(NULL);
        fixture_open(&fixture, (JobSettings){.seed = 1, .memory_bytes = 10 * MIB});
        assert_ok(batch_init(&rows, &wide, &error));
        rows.row_count = 2000;
        for (size_t i = 0; i < wide.count; i++)
            fixture_fill_column(&fixture, &fields[i], (Mix){distinct_count}, rows.row_count, &rows.columns[i]);
        file = fixture_write(&fixture, "rows", &wide, &rows, 1 << 20);
        assert_in_range(file->row_group_count, 1, 6);
    }
}

static void zeroes_are_bounded_on_both_sides(void **state) {
    (void)state;
    column_append_real(begin_column((Type){TYPE_DOUBLE}, 0), 0.0);
    StoredStatistics stored = write_column(10)->statistics;
    assert_true(bytes_equal(stored.min, BYTES("\0\0\0\0\0\0\0\x80")));
    assert_true(bytes_equal(stored.max, BYTES("\0\0\0\0\0\0\0\0")));
    assert_int_equal(stored.nan_count, 0);
}

static void nans_are_counted_and_leave_no_bounds(void **state) {
    (void)state;
    Column *column = begin_column((Type){TYPE_FLOAT}, 0);
    for (size_t row = 0; row < 9; row++) column_append_real(column, row % 3 ? 1 : NAN);
    StoredStatistics stored = write_column(10)->statistics;
    assert_null(stored.min.data);
    assert_int_equal(stored.nan_count, 3);
}

static Bytes repeated(const char *piece, size_t count, const char *ending) {
    Buffer text = {0};
    while (count--) buffer_append_text(&text, piece);
    buffer_append_text(&text, ending);
    Bytes kept = {arena_copy(&fixture.arena, text.data, text.size), text.size};
    buffer_free(&text);
    return kept;
}

static void long_values_are_cut_to_bounds(void **state) {
    (void)state;
    static const struct {
        TypeKind kind;
        const char *piece;
        size_t count, kept;
        const char *raised; /* NULL if nothing that short is above the value. */
    } cases[] = {
        {TYPE_STRING, "a", 256, 256, "a"},       {TYPE_STRING, "a", 257, 256, "b"},
        {TYPE_STRING, "€", 100, 85, "₭"},        {TYPE_STRING, "\x7F", 300, 256, "\xC2\x80"},
        {TYPE_STRING, "\xF4\x8F\xBF\xBF", 70},   {TYPE_BINARY, "\xFF", 300},
        {TYPE_BINARY, "\xFE", 300, 256, "\xFF"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Column *column = begin_column((Type){cases[i].kind}, 0);
        column_append_bytes(column, repeated(cases[i].piece, cases[i].count, ""));
        StoredStatistics stored = write_column(10)->statistics;
        assert_int_equal(parquet_writer_statistics(fixture.writer, 0).has_bounds, cases[i].raised != NULL);
        if (!cases[i].raised) continue;
        assert_true(bytes_equal(stored.min, repeated(cases[i].piece, cases[i].kept, "")));
        assert_true(bytes_equal(stored.max, repeated(cases[i].piece, cases[i].kept - 1, cases[i].raised)));
        assert_int_equal(stored.max_is_exact, cases[i].kept == cases[i].count);
    }
}

static void wide_decimals_take_the_fewest_bytes(void **state) {
    (void)state;
    Uint128 limit = UINT64_C(1000000000000000000);
    for (int precision = 19; precision <= DECIMAL_DIGITS_MAX; precision++) {
        limit *= 10;
        Column *column = begin_column((Type){TYPE_DECIMAL, (uint8_t)precision}, 0);
        column_append_integer(column, (Int128)limit - 1);
        column_append_integer(column, 1 - (Int128)limit);
        size_t size = write_column(10)->statistics.max.size;
        assert_true(limit > (Uint128)1 << (8 * size - 9));
    }
}

static void a_null_in_a_required_field_is_refused(void **state) {
    (void)state;
    column_append_null(begin_column((Type){TYPE_LONG}, 0));
    rows.row_count = 1;
    field.required = true;
    fixture_begin(&fixture, "flat", &schema, 10);
    assert_fails(parquet_writer_append(fixture.writer, &rows, &error), SILT_REFUSED, "\"value\" has a null");

    const Schema outer = FIELDS({"outer", {TYPE_STRUCT}, false, schema});
    Batch nested = {&(Column){{TYPE_STRUCT}, 1, .children = rows.columns, .child_count = 1}, 1, 1};
    fixture_begin(&fixture, "nested", &outer, 10);
    assert_fails(parquet_writer_append(fixture.writer, &nested, &error), SILT_REFUSED, "\"outer\" has a null");
}

static void neighbouring_row_groups_are_copied_as_one_range(void **state) {
    (void)state;
    Column *column = begin_column((Type){TYPE_LONG}, 0);
    fixture_fill_column(&fixture, &field, (Mix){0}, 1000, column);
    write_column(10);
    fixture_begin(&fixture, "copy", &schema, 10);
    uint64_t requests = memory_store_counts(fixture.store).requests;
    for (size_t i = 0; i < 100; i++) assert_ok(parquet_writer_copy_row_group(fixture.writer, file, i, &error));
    assert_ok(parquet_writer_finish(fixture.writer, &error));
    assert_in_range(memory_store_counts(fixture.store).requests - requests, 0, 3);
}

static void only_the_same_schema_can_be_copied(void **state) {
    (void)state;
    column_append_integer(begin_column((Type){TYPE_LONG}, 0), 1);
    write_column(10);
    Field others[] = {{"Value", {TYPE_LONG}}, {"value", {TYPE_TIMESTAMP}}, {"value", {TYPE_LONG}, true}};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        fixture_begin(&fixture, "copy", &(Schema){&others[i], 1}, 10);
        assert_false(parquet_writer_can_copy(fixture.writer, file));
    }
}

#define TEST(name) cmocka_unit_test_teardown(name, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(repeated_values_take_only_their_bits),
        TEST(indices_of_every_width),
        TEST(distinct_values_drop_the_dictionary_for_later_row_groups_too),
        TEST(a_dictionary_that_overflows_keeps_its_pages),
        TEST(compression_resumes_when_values_shrink_again),
        TEST(a_constant_is_one_run_and_is_read_as_a_constant),
        TEST(row_groups_end_early_to_fit_in_memory),
        TEST(wide_tables_get_sizeable_row_groups),
        TEST(zeroes_are_bounded_on_both_sides),
        TEST(nans_are_counted_and_leave_no_bounds),
        TEST(long_values_are_cut_to_bounds),
        TEST(wide_decimals_take_the_fewest_bytes),
        TEST(a_null_in_a_required_field_is_refused),
        TEST(neighbouring_row_groups_are_copied_as_one_range),
        TEST(only_the_same_schema_can_be_copied),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
