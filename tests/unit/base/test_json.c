#include "check.h"

#include "base/job.h"
#include "base/json_reader.h"
#include "base/json_writer.h"
#include "base/utf8.h"

static Error error;
static JsonReader reader;
static Arena arena;
static Buffer text;

static int free_all(void **state) {
    (void)state;
    json_reader_free(&reader);
    arena_free(&arena);
    buffer_free(&text);
    return 0;
}

static const Json *parse(Bytes json) {
    const Json *root = NULL;
    assert_ok(json_read(&reader, json, &root, &error));
    return root;
}

static void reads_a_tree(void **state) {
    (void)state;
    const Json *root = parse(BYTES(" {\"a\": [1.50e+3, {\"b\": null}, true], \"\\u0063\": {}, \"d\": false}\n"));
    assert_int_equal(root->count, 3);
    const Json *item = json_first(json_member(root, "a"));
    assert_true(bytes_equal(item->source, BYTES("1.50e+3")));
    item = json_next(item);
    assert_true(bytes_equal(item->source, BYTES("{\"b\": null}")));
    assert_true(json_is(json_member(item, "b"), JSON_NULL));
    assert_true(json_is(json_next(item), JSON_TRUE));
    assert_null(json_next(json_next(item)));
    assert_true(json_is(json_member(root, "c"), JSON_OBJECT));
    assert_null(json_first(json_member(root, "c")));
    assert_true(json_is(json_member(root, "d"), JSON_FALSE));
    assert_null(json_member(json_member(root, "b"), "a"));
}

static void reads_whole_numbers_only_where_exact(void **state) {
    (void)state;
    int64_t number;
    assert_true(json_integer(parse(BYTES("9223372036854775807")), &number) && number == INT64_MAX);
    assert_true(json_integer(parse(BYTES("-9223372036854775808")), &number) && number == INT64_MIN);
    const char *others[] = {"9223372036854775808", "-9223372036854775809", "1.0", "1e3", "\"1\""};
    for (size_t i = 0; i < COUNT_OF(others); i++) assert_false(json_integer(parse(bytes_of(others[i])), &number));
}

static void decodes_escapes(void **state) {
    (void)state;
    const Json *string = parse(BYTES("\"\\\"\\\\\\/\\b\\f\\n\\r\\t\\u0000\\u00E9\\ud83d\\ude00\\ude00\\ud83d\""));
    assert_true(bytes_equal(json_string(string, &arena), BYTES("\"\\/\b\f\n\r\t\0é😀\uFFFD\uFFFD")));
    assert_null(json_string(parse(BYTES("1")), &arena).data);
}

static void says_where_text_is_not_json(void **state) {
    (void)state;
    static const struct {
        const char *json, *words;
        uint64_t line, column;
    } cases[] = {
        {"", "cut off", 1, 1},          {"[1,]", "a value", 1, 4},       {"{\n\"a\" 1}", "':'", 2, 5},
        {"{\"a\":1,}", "a key", 1, 8},  {"[1 2]", "',' or ']'", 1, 4},   {"01", "nothing after", 1, 2},
        {"1.", "a digit", 1, 3},        {"-", "a digit", 1, 2},          {"1e+", "a digit", 1, 4},
        {"NaN", "a value", 1, 1},       {"tru", "a value", 1, 1},        {"\"a\nb and more\"", "quote", 1, 3},
        {"\"\\x\"", "escape", 1, 2},    {"\"\\u12g4\"", "escape", 1, 2}, {"\"\\", "escape", 1, 2},
        {"[\"a\xFF\"]", "UTF-8", 1, 4},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Json *root;
        assert_fails(json_read(&reader, bytes_of(cases[i].json), &root, &error), SILT_CORRUPT, cases[i].words);
        assert_int_equal(error.line, cases[i].line);
        assert_int_equal(error.column, cases[i].column);
    }
}

static void limits_depth(void **state) {
    (void)state;
    const Json *root;
    for (int i = 0; i < 2 * JSON_DEPTH_MAX; i++) buffer_append_byte(&text, i < JSON_DEPTH_MAX ? '[' : ']');
    assert_int_equal(parse(buffer_bytes(&text))->count, 1);
    text.data[JSON_DEPTH_MAX] = '[';
    assert_fails(json_read(&reader, buffer_bytes(&text), &root, &error), SILT_LIMIT, "512 deep");
}

static void reads_one_value_after_another(void **state) {
    (void)state;
    Cursor lines = cursor_over(BYTES("{}\r\n\n[\n]\n")), broken = cursor_over(BYTES("1\n2\n{]"));
    const Json *value;
    assert_ok(json_read_next(&reader, &lines, &value, &error));
    assert_true(json_is(value, JSON_OBJECT));
    assert_ok(json_read_next(&reader, &lines, &value, &error));
    assert_true(json_is(value, JSON_ARRAY));
    assert_ok(json_read_next(&reader, &lines, &value, &error));
    assert_null(value);
    for (int i = 0; i < 2; i++) assert_ok(json_read_next(&reader, &broken, &value, &error));
    assert_fails(json_read_next(&reader, &broken, &value, &error), SILT_CORRUPT, "a key");
    assert_int_equal(error.line, 3);
}

static void writes_commas_and_escapes(void **state) {
    (void)state;
    JsonWriter writer = {&text};
    json_begin_object(&writer, NULL);
    json_begin_array(&writer, "a\"");
    json_write_integer(&writer, NULL, INT64_MIN);
    json_write_string(&writer, NULL, NULL);
    json_write_raw(&writer, NULL, BYTES("1.50"));
    json_end_array(&writer);
    json_write_bytes(&writer, "b", BYTES("\n\0é\xFF\xE2\x82"));
    json_end_object(&writer);
    json_end_line(&writer);
    json_write_boolean(&writer, NULL, true);
    assert_string_equal(buffer_text(&text),
                        "{\"a\\\"\":[-9223372036854775808,null,1.50],\"b\":\"\\n\\u0000é\uFFFD\uFFFD\uFFFD\"}\ntrue");
}

static void any_bytes_are_written_as_json_and_text_comes_back(void **state) {
    (void)state;
    static const char *const pieces[] = {"a", "plain text", "\"", "\\", "\x1F", " ", "\x7F", "é", "😀", "\xC3", "\xA2"};
    uint64_t seed = 1;
    for (int round = 0; round < 5000; round++) {
        Buffer value = {0};
        for (uint64_t left = random_next(&seed) % 12; left; left--)
            buffer_append_text(&value, pieces[random_next(&seed) % COUNT_OF(pieces)]);
        text.size = 0;
        json_write_bytes(&(JsonWriter){&text}, NULL, buffer_bytes(&value));
        Bytes read = json_string(parse(buffer_bytes(&text)), &arena);
        assert_int_equal(bytes_equal(read, buffer_bytes(&value)), utf8_valid_size(buffer_bytes(&value)) == value.size);
        buffer_free(&value);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(reads_a_tree, free_all),
        cmocka_unit_test_teardown(reads_whole_numbers_only_where_exact, free_all),
        cmocka_unit_test_teardown(decodes_escapes, free_all),
        cmocka_unit_test_teardown(says_where_text_is_not_json, free_all),
        cmocka_unit_test_teardown(limits_depth, free_all),
        cmocka_unit_test_teardown(reads_one_value_after_another, free_all),
        cmocka_unit_test_teardown(writes_commas_and_escapes, free_all),
        cmocka_unit_test_teardown(any_bytes_are_written_as_json_and_text_comes_back, free_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
