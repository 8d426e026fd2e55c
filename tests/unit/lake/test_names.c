#include <stdlib.h>

#include "check.h"
#include "lake/names.h"

static Error error;
static Arena arena;

static const char *locate(const char *lake, const char *table) {
    const char *path;
    assert_ok(lake_locate_table(lake, table, &arena, &path, &error));
    return path;
}

static void names_are_in_the_lake(void **state) {
    (void)state;
    unsetenv("SILT_LAKE");
    assert_string_equal(locate(NULL, "sales"), "Tables/dbo/sales");
    setenv("SILT_LAKE", "/lake/", 1);
    assert_string_equal(locate(NULL, "shop.Größe 2-a_b"), "/lake/Tables/shop/Größe 2-a_b");
    assert_string_equal(locate("mine", "sales"), "mine/Tables/dbo/sales");
    assert_string_equal(locate("mine", "./a.b.c"), "./a.b.c");
    assert_string_equal(locate(NULL, "a/b://c"), "a/b://c");
    arena_free(&arena);
}

static void bad_names_are_refused(void **state) {
    (void)state;
    char long_name[LAKE_NAME_BYTES_MAX + 2] = "";
    memset(long_name, 'a', LAKE_NAME_BYTES_MAX + 1);
    const char *path, *names[] = {"", ".", "..", "a.", ".a", "a.b.c", " a", "a\\b", "a\nb", "*", "\xFF", long_name};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_fails(lake_locate_table("lake", names[i], &arena, &path, &error), SILT_USAGE, "not a table's name");
    assert_fails(lake_locate_table("", "a", &arena, &path, &error), SILT_USAGE, "empty");
    assert_fails(lake_locate_table("lake", "s3://bucket/a", &arena, &path, &error), SILT_UNSUPPORTED, "s3://");
    assert_fails(lake_locate_table("gs://bucket", "a", &arena, &path, &error), SILT_UNSUPPORTED, "gs://");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(names_are_in_the_lake),
                                       cmocka_unit_test(bad_names_are_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
