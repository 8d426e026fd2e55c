/* The arena, the buffer and the map. */
#include <stdalign.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/job.h"
#include "base/map.h"
#include "check.h"

static Error error;

static void allocations_are_zeroed_aligned_and_apart(void **state) {
    (void)state;
    Arena arena = {0};
    Bytes blocks[200];
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT_OF(blocks); i++) {
        size_t size = i == 100 ? 2 * MIB : random_next(&seed) % 700;
        assert_string_equal(arena_text(&arena, (Bytes){(const uint8_t *)"odd one", 3}), "odd");
        uint8_t *block = arena_allocate(&arena, size, 1);
        assert_int_equal((uintptr_t)block % alignof(max_align_t), 0);
        for (size_t at = 0; at < size; at++) block[at] += (uint8_t)i;
        blocks[i] = (Bytes){block, size};
    }
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        for (size_t at = 0; at < blocks[i].size; at++) assert_int_equal(blocks[i].data[at], i);
    assert_ok(arena_status(&arena, &error));
    assert_null(arena_allocate(&arena, SIZE_MAX / 2 + 2, 2));
    assert_int_equal(arena_status(&arena, &error), SILT_NO_MEMORY);
    arena_free(&arena);
}

static void a_buffer_formats_across_its_growth(void **state) {
    (void)state;
    Buffer buffer = {0};
    assert_string_equal(buffer_text(&buffer), "");
    for (int i = 0; i < 1000; i++) {
        buffer_append_format(&buffer, "%04d", i);
        memset(buffer.data + buffer.capacity, 0, BUFFER_PADDING);
    }
    for (int i = 0; i < 1000; i++) assert_int_equal(buffer.data[4 * i + 3], '0' + i % 10);
    assert_int_equal(strlen(buffer_text(&buffer)), 4000);
    buffer_free(&buffer);
}

static void a_failed_buffer_stays_failed(void **state) {
    (void)state;
    Buffer buffer = {0};
    buffer_append_text(&buffer, "kept");
    assert_false(buffer_reserve(&buffer, SIZE_MAX - 1));
    buffer_append_byte(&buffer, '!');
    buffer_append_format(&buffer, "%d", 1);
    assert_int_equal(buffer.size, 4);
    assert_int_equal(buffer_status(&buffer, &error), SILT_NO_MEMORY);
    buffer_free(&buffer);
}

static void varints_come_back(void **state) {
    (void)state;
    Buffer buffer = {0};
    buffer_append_varint(&buffer, 300);
    assert_memory_equal(buffer.data, "\xAC\x02", 2);
    buffer.size = 0;
    for (int shift = 0; shift < 64; shift++) buffer_append_varint(&buffer, UINT64_MAX >> shift);
    Cursor cursor = cursor_over(buffer_bytes(&buffer));
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift++)
        assert_true(cursor_take_varint(&cursor, &value) && value == UINT64_MAX >> shift);
    assert_false(cursor_take_varint(&cursor, &value));
    buffer_free(&buffer);
}

static void a_map_agrees_with_an_array(void **state) {
    (void)state;
    enum { KEY_COUNT = 3000 };
    static uint32_t keys[KEY_COUNT];
    static size_t values[KEY_COUNT];
    for (uint32_t i = 0; i < KEY_COUNT; i++) keys[i] = i, values[i] = MAP_ABSENT;
    Map map = {0};
    uint64_t seed = 1;
    size_t count = 0;
    for (size_t round = 0; round < 10000; round++) {
        size_t i = random_next(&seed) % KEY_COUNT;
        Bytes key = {(const uint8_t *)&keys[i], i ? sizeof keys[i] : 0};
        assert_int_equal(map_get(&map, key), values[i]);
        count += values[i] == MAP_ABSENT;
        values[i] = round;
        assert_ok(map_put(&map, key, round, &error));
    }
    assert_int_equal(map.count, count);
    map_free(&map);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(allocations_are_zeroed_aligned_and_apart),
        cmocka_unit_test(a_buffer_formats_across_its_growth),
        cmocka_unit_test(a_failed_buffer_stays_failed),
        cmocka_unit_test(varints_come_back),
        cmocka_unit_test(a_map_agrees_with_an_array),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
