/* The controls of the memory and faulty stores, on which other tests rely. */
#include "check.h"
#include "store/faulty.h"
#include "store/memory.h"

static Error error;
static Arena arena;
static Store *memory;

static int set_up(void **state) {
    (void)state;
    return memory_store_open(&(MemoryStoreSettings){.latency_ns = 1000}, &memory, &error);
}

static int tear_down(void **state) {
    (void)state;
    store_close(memory);
    arena_free(&arena);
    return 0;
}

static bool has(const char *path) { return store_stat(memory, path, &arena, &(StoreObject){0}, &error) == SILT_OK; }

static void each_fault_has_its_effect(void **state) {
    (void)state;
    const struct {
        FaultKind kind;
        Status second, third;
        bool keeps_first, has_second;
    } cases[] = {
        {FAULT_NONE, SILT_OK, SILT_OK, false, true},          {FAULT_ONCE, SILT_IO, SILT_OK, false, false},
        {FAULT_FROM_THEN_ON, SILT_IO, SILT_IO, false, false}, {FAULT_AFTER_EFFECT, SILT_UNKNOWN, SILT_OK, false, true},
        {FAULT_CRASH, SILT_IO, SILT_IO, true, false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Store *store;
        assert_ok(faulty_store_open(memory, &(Fault){cases[i].kind, 1}, &store, &error));
        assert_ok(store_put_if_absent(store, "first", BYTES("1"), &error));
        assert_int_equal(store_put_if_absent(store, "second", BYTES("2"), &error), cases[i].second);
        assert_int_equal(store_put_hint(store, "third", BYTES("3"), &error), cases[i].third);
        assert_int_equal(store_delete(store, &(StoreObject){"first"}, &error) != SILT_OK, cases[i].keeps_first);
        assert_int_equal(has("first"), cases[i].keeps_first);
        assert_int_equal(has("second"), cases[i].has_second);
        assert_int_equal(faulty_store_call_count(store), 4);
        memory_store_remove(memory, "second");
        store_close(store);
    }
}

static void overwrite(void *context) { assert_ok(memory_store_put(memory, "file", bytes_of(context), &error)); }

static void the_hook_can_change_a_file_between_reads(void **state) {
    (void)state;
    overwrite("old");
    Store *store;
    StoreObject object;
    char byte;
    assert_ok(faulty_store_open(memory, &(Fault){FAULT_NONE, 2, overwrite, "new"}, &store, &error));
    assert_ok(store_stat(store, "file", &arena, &object, &error));
    assert_ok(store_read(store, &object, 0, 1, &byte, &error));
    assert_int_equal(store_read(store, &object, 1, 1, &byte, &error), SILT_CHANGED);
    store_close(store);
}

static void a_prefetch_serves_only_its_range(void **state) {
    (void)state;
    overwrite("0123456789");
    StoreObject object = {"file"};
    char text[10];
    store_prefetch(memory, &object, 2, 4);
    const size_t offsets[] = {0, 2, 5, 4, 4}, served[] = {0, 1, 1, 2, 2};
    for (size_t i = 0; i < COUNT_OF(offsets); i++) {
        assert_ok(store_read(memory, &object, offsets[i], 2, text, &error));
        assert_int_equal(memory_store_counts(memory).prefetched_reads, served[i]);
    }
}

static void a_stopped_clock_hides_a_rewrite(void **state) {
    (void)state;
    StoreObject before, after;
    memory_store_stop_clock(memory, true);
    overwrite("old");
    assert_ok(store_stat(memory, "file", &arena, &before, &error));
    overwrite("new");
    memory_store_stop_clock(memory, false);
    assert_ok(store_stat(memory, "file", &arena, &after, &error));
    assert_string_equal(before.version, after.version);
    assert_true(before.racy && !after.racy);
}

#define TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(each_fault_has_its_effect),
        TEST(the_hook_can_change_a_file_between_reads),
        TEST(a_prefetch_serves_only_its_range),
        TEST(a_stopped_clock_hides_a_rewrite),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
