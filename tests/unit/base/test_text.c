#include "base/text.h"
#include "check.h"

static void trimming_takes_only_spaces(void **state) {
    (void)state;
    assert_true(bytes_equal(text_trim(BYTES(" \t\u00A0a b\u00A0\r\n")), BYTES("a b")));
    assert_true(bytes_equal(text_trim(BYTES("voilà")), BYTES("voilà"))); /* It ends in A0 too. */
    assert_int_equal(text_trim(BYTES(" \u00A0 ")).size, 0);
}

static void a_word_matches_whole_in_any_case(void **state) {
    (void)state;
    assert_true(text_is_word(BYTES("TrUe"), "true"));
    assert_false(text_is_word(BYTES("tru"), "true") || text_is_word(BYTES("true\0"), "true"));
    assert_false(text_is_word(BYTES("["), "{"));
}

static void folding_ignores_case_and_composition(void **state) {
    (void)state;
    Arena arena = {0};
    assert_string_equal(text_fold(&arena, "CAFE\u0301"), text_fold(&arena, "café"));
    assert_string_equal(text_fold(&arena, "ΟΔΟΣ"), text_fold(&arena, "οδος"));
    assert_string_not_equal(text_fold(&arena, "Maße"), text_fold(&arena, "Masse"));
    assert_string_equal(text_fold(&arena, "A\xFF"), "A\xFF");
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(trimming_takes_only_spaces),
                                       cmocka_unit_test(a_word_matches_whole_in_any_case),
                                       cmocka_unit_test(folding_ignores_case_and_composition)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
