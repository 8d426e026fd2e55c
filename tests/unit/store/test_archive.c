#include "store/archive.h"

#include <zip.h>

#include "check.h"
#include "store/memory.h"

#define TEXT_BYTES (3 * MIB + 17)

typedef struct {
    Store *outer, *archive;
    StoreObject object;
    Buffer text, zip, got;
    Arena arena;
} Fixture;

static const struct {
    const char *name;
    zip_int32_t method;
} members[] = {{"deflated", ZIP_CM_DEFLATE}, {"a/stored", ZIP_CM_STORE}, {"a\\b\\deflated", ZIP_CM_DEFLATE}};

static void write_zip(Bytes text, Buffer *out) {
    zip_source_t *source = zip_source_buffer_create(NULL, 0, 0, NULL);
    zip_t *zip = zip_open_from_source(source, ZIP_TRUNCATE, NULL);
    zip_source_keep(source);
    for (size_t i = 0; i < COUNT_OF(members); i++) {
        assert_int_equal(zip_file_add(zip, members[i].name, zip_source_buffer(zip, text.data, text.size, 0), 0), i);
        assert_int_equal(zip_set_file_compression(zip, i, members[i].method, 1), 0);
    }
    assert_true(zip_dir_add(zip, "a", 0) > 0);
    assert_int_equal(zip_close(zip), 0);
    assert_int_equal(zip_source_open(source), 0);
    assert_true(buffer_reserve(out, 4 * text.size));
    out->size = (size_t)zip_source_read(source, out->data, out->capacity);
    zip_source_close(source);
    zip_source_free(source);
}

static Status open_bytes(Fixture *fixture, Bytes zip, Error *error) {
    store_close(fixture->archive);
    fixture->archive = NULL;
    TRY(memory_store_put(fixture->outer, "x.zip", zip, error));
    TRY(store_stat(fixture->outer, "x.zip", &fixture->arena, &fixture->object, error));
    return archive_store_open(fixture->outer, &fixture->object, &fixture->archive, error);
}

static int set_up(void **state) {
    static Fixture fixture;
    Error error;
    for (uint64_t seed = 1; fixture.text.size < TEXT_BYTES;)
        buffer_append_format(&fixture.text, "row,%u\n", (unsigned)random_next(&seed));
    write_zip(buffer_bytes(&fixture.text), &fixture.zip);
    assert_ok(memory_store_open(NULL, &fixture.outer, &error));
    *state = &fixture;
    return 0;
}

static int tear_down(void **state) {
    Fixture *fixture = *state;
    store_close(fixture->archive);
    store_close(fixture->outer);
    buffer_free(&fixture->text);
    buffer_free(&fixture->zip);
    buffer_free(&fixture->got);
    arena_free(&fixture->arena);
    return 0;
}

static void any_range_of_any_member_reads_in_any_order(void **state) {
    Fixture *fixture = *state;
    Error error;
    assert_ok(open_bytes(fixture, buffer_bytes(&fixture->zip), &error));
    assert_ok(store_read_all(fixture->archive, "a/b/deflated", &fixture->got, &error));
    assert_true(bytes_equal(buffer_bytes(&fixture->got), buffer_bytes(&fixture->text)));
    uint64_t seed = 2;
    StoreObject member;
    for (int i = 0; i < 24; i++) {
        assert_ok(store_stat(fixture->archive, members[i / 4 % 2].name, &fixture->arena, &member, &error));
        size_t offset = random_next(&seed) % member.size, size = random_next(&seed) % (member.size - offset);
        assert_ok(store_read(fixture->archive, &member, offset, size, fixture->got.data, &error));
        assert_true(
            bytes_starts_with(bytes_from(buffer_bytes(&fixture->text), offset), (Bytes){fixture->got.data, size}));
    }
    assert_fails(store_read(fixture->archive, &member, member.size, 1, fixture->got.data, &error), SILT_CORRUPT,
                 "shorter");
    assert_fails(store_stat(fixture->archive, "a", &fixture->arena, &member, &error), SILT_NOT_FOUND, "no such");
}

static bool wants_all_but_b(void *context, const char *path, bool is_folder) {
    (void)context;
    return !is_folder || strcmp(path, "a/b") != 0;
}

static void assert_lists(Fixture *fixture, StoreListing listing, const char *expected) {
    Error error;
    Job *job;
    StoreObject *objects;
    size_t count;
    assert_ok(job_open(&(JobSettings){.thread_count = 1}, &job, &error));
    assert_ok(store_list_all(fixture->archive, job, &listing, &fixture->arena, &objects, &count, &error));
    job_close(job);
    fixture->got.size = 0;
    for (size_t i = 0; i < count; i++) buffer_append_format(&fixture->got, "%s ", objects[i].path);
    assert_string_equal(buffer_text(&fixture->got), expected);
}

static void a_listing_goes_by_folders(void **state) {
    Fixture *fixture = *state;
    Error error;
    assert_ok(open_bytes(fixture, buffer_bytes(&fixture->zip), &error));
    assert_lists(fixture, (StoreListing){"", true}, "a/b/deflated a/stored deflated ");
    assert_lists(fixture, (StoreListing){"a", false}, "a/stored ");
    assert_lists(fixture, (StoreListing){"", true, .wants = wants_all_but_b}, "a/stored deflated ");
}

static void a_change_of_the_zip_passes_through(void **state) {
    Fixture *fixture = *state;
    Error error;
    assert_ok(open_bytes(fixture, buffer_bytes(&fixture->zip), &error));
    assert_ok(memory_store_put(fixture->outer, "x.zip", buffer_bytes(&fixture->zip), &error));
    assert_fails(store_read_all(fixture->archive, "deflated", &fixture->got, &error), SILT_CHANGED, "changed");
}

static void no_flipped_bit_changes_a_member_unnoticed(void **state) {
    Fixture *fixture = *state;
    Error error;
    Bytes text = {fixture->text.data, 200};
    Buffer zip = {0};
    write_zip(text, &zip);
    size_t refusals = 0;
    for (size_t i = 0; i < zip.size; i++) {
        zip.data[i] ^= 1 << i % 8;
        Status status = open_bytes(fixture, buffer_bytes(&zip), &error);
        for (size_t m = 0; m < 2 && status == SILT_OK; m++) {
            status = store_read_all(fixture->archive, members[m].name, &fixture->got, &error);
            assert_true(status != SILT_OK || bytes_equal(buffer_bytes(&fixture->got), text));
        }
        refusals += status != SILT_OK;
        zip.data[i] ^= 1 << i % 8;
    }
    assert_true(refusals > text.size);
    assert_fails(open_bytes(fixture, (Bytes){zip.data, zip.size - 30}, &error), SILT_CORRUPT, "cut off");
    buffer_free(&zip);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_range_of_any_member_reads_in_any_order),
        cmocka_unit_test(a_listing_goes_by_folders),
        cmocka_unit_test(a_change_of_the_zip_passes_through),
        cmocka_unit_test(no_flipped_bit_changes_a_member_unnoticed),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
