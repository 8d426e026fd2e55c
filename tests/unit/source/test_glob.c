#include "check.h"
#include "source/glob.h"

static void test_paths(void **state) {
    (void)state;
    assert_true(glob_matches("*.csv", "a.csv", false));
    assert_false(glob_matches("*.csv", "x/a.csv", false));
    assert_false(glob_matches("*.csv", "A.CSV", false));
    assert_true(glob_matches("*.csv", "A.CSV", true));
    assert_true(glob_matches("**/*.csv", "a.csv", false));
    assert_true(glob_matches("**.csv", "x/y/a.csv", false));
    assert_true(glob_matches("20[12]?/**/old/*", "2024/old/x/old/a", false));
    assert_false(glob_matches("**/a/**/a/**/a/**/a/**/a/**/b", "a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a", false));
    assert_true(glob_matches("x/**", "x/y/z", false));
    assert_false(glob_matches("x/*/z", "x/y", false));
}

static void test_folders(void **state) {
    (void)state;
    assert_true(glob_reaches_into("*/b/*.csv", "a/b"));
    assert_false(glob_reaches_into("*/b/*.csv", "a/c"));
    assert_false(glob_reaches_into("*.csv", "a.csv"));
    assert_true(glob_reaches_into("a/**/*.csv", "a/b/c"));
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_paths), cmocka_unit_test(test_folders)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
