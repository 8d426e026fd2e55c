/* Reading where it is hardest: across the seams between threads, and while a file changes. */
#include "base/cpu.h"
#include "ingest/world.h"

#define FILE_BYTES (1200 * KIB)

typedef struct {
    uint64_t random;
    const char *delimiter, *line_end;
    bool escapes;
    Buffer content, rows;
    uint64_t line_count;
} Writing;

static size_t below(Writing *writing, size_t limit) { return random_next(&writing->random) % limit; }

static void write_field(Writing *writing, const char *value) {
    bool quoted = strpbrk(value, ",|\r\n") || value[0] == '"' || !value[0] || !below(writing, 8);
    if (quoted) buffer_append_byte(&writing->content, '"');
    for (const char *at = value; *at; at++) {
        if (quoted && *at == '"') buffer_append_byte(&writing->content, writing->escapes ? '\\' : '"');
        buffer_append_byte(&writing->content, (uint8_t)*at);
        writing->line_count += *at == '\n';
    }
    if (quoted) buffer_append_byte(&writing->content, '"');
}

/* Most of the text is inside quotes, and much of that looks like rows, so that guesses go wrong. */
static void write_rows(Writing *writing, size_t size) {
    static const char *const pieces[] = {"word", "é😀", "5\" nail", "\"", ",", "|", "\r\n", " "};
    Buffer value = {0};
    for (unsigned id = 1; writing->content.size < size; id++) {
        value.size = 0;
        for (size_t count = below(writing, 4); count; count--)
            buffer_append_text(&value, pieces[below(writing, COUNT_OF(pieces))]);
        for (size_t count = id < 200 || below(writing, 300) ? 0 : 4000; count; count--)
            buffer_append_format(&value, "\n1%sdecoy%s2", writing->delimiter, writing->delimiter);
        buffer_append_format(&writing->content, "%u%s", id, writing->delimiter);
        write_field(writing, buffer_text(&value));
        buffer_append_format(&writing->content, "%s%u%s", writing->delimiter, id * 7, writing->line_end);
        buffer_append_format(&writing->rows, "%u|%s|%u%c", id, buffer_text(&value), id * 7, LINE_END);
        writing->line_count++;
    }
    buffer_free(&value);
}

static void test_seams(void **state) {
    (void)state;
    static const char *const names[] = {"id", "text", "number"};
    static const char *const delimiters[] = {",", ", ", "||", "\t"}, *const line_ends[] = {"\n", "\r\n", "\r"};
    Error error;
    for (uint64_t seed = 1; seed <= 24; seed++) {
        cpu_force_isa((Isa)(seed / 6 % ISA_COUNT));
        Writing writing = {seed, delimiters[seed % 4], line_ends[seed % 3], seed % 5 == 0, .line_count = 1};
        World world;
        world_open(&world, seed, 2, 0);
        if (seed % 4 == 2) world.reading.delimiter = writing.delimiter;
        if (writing.escapes) world.reading.escape = "\\";
        buffer_append_format(&writing.content, "id%stext%snumber%s", writing.delimiter, writing.delimiter,
                             writing.line_end);
        write_rows(&writing, FILE_BYTES);
        world_put(&world, "big.csv", buffer_bytes(&writing.content));
        assert_ok(world_sync(&world, NULL, NULL, &error));
        if (world.report.held.files) fail_msg("seed %d: %s", (int)seed, world.report.held_files[0].message);
        Buffer found = {0};
        world_read(&world, names, COUNT_OF(names), &found);
        sort_lines(&writing.rows);
        if (!bytes_equal(buffer_bytes(&found), buffer_bytes(&writing.rows)))
            fail_msg("seed %d: the rows differ", (int)seed);

        /* The parts' hashes add up to the whole file's. */
        world_put(&world, "big.csv", buffer_bytes(&writing.content));
        assert_ok(world_sync(&world, NULL, NULL, &error));
        assert_false(world.report.committed);

        buffer_append_text(&writing.content, "short");
        world_put(&world, "big.csv", buffer_bytes(&writing.content));
        assert_ok(world_sync(&world, NULL, NULL, &error));
        assert_int_equal(world.report.held.files, 1);
        assert_int_equal(world.report.held_files[0].line, writing.line_count + 1);
        buffer_free(&found);
        buffer_free(&writing.content);
        buffer_free(&writing.rows);
        world_close(&world);
    }
}

static void rewrite_source(void *context) { world_put(context, "a.csv", BYTES("id\n3\n")); }

static void test_a_file_that_changes_at_any_moment_is_held_or_read_whole(void **state) {
    (void)state;
    Error error;
    Buffer rows = {0};
    size_t held_count = 0;
    for (size_t call = 0; call < 8; call++) {
        World world;
        world_open(&world, 1, 1, 0);
        world_put(&world, "a.csv", BYTES("id\n1\n"));
        assert_ok(world_sync(&world, NULL, NULL, &error));
        world_put(&world, "a.csv", BYTES("id\n2\n"));
        assert_ok(world_sync(&world, &(Fault){FAULT_NONE, call, rewrite_source, &world}, NULL, &error));
        world_read(&world, (const char *[]){"id"}, 1, &rows);
        assert_int_equal(rows.data[0] == '1', world.report.held.files);
        held_count += world.report.held.files;
        rewrite_source(&world);
        assert_ok(world_sync(&world, NULL, NULL, &error));
        world_read(&world, (const char *[]){"id"}, 1, &rows);
        assert_int_equal(rows.data[0], '3');
        world_close(&world);
    }
    assert_true(held_count > 0);
    buffer_free(&rows);
}

static void test_a_rewrite_within_one_clock_tick_is_noticed(void **state) {
    (void)state;
    Error error;
    World world;
    world_open(&world, 1, 1, 0);
    memory_store_stop_clock(world.source, true);
    world_put(&world, "a.csv", BYTES("id\n1\n"));
    assert_ok(world_sync(&world, NULL, NULL, &error));
    world_put(&world, "a.csv", BYTES("id\n2\n"));
    assert_ok(world_sync(&world, NULL, NULL, &error));
    assert_int_equal(world.report.changed.files, 1);
    world_close(&world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_seams),
        cmocka_unit_test(test_a_file_that_changes_at_any_moment_is_held_or_read_whole),
        cmocka_unit_test(test_a_rewrite_within_one_clock_tick_is_noticed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
