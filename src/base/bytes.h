/* bytes.h: borrowed bytes, and the cursor through which untrusted ones are read. */
#pragma once

#include <string.h>

#include "base/error.h"

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "Parquet's values are copied as they lie in memory");

__extension__ typedef __int128 Int128;
__extension__ typedef unsigned __int128 Uint128;

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

typedef struct {
    const uint8_t *data;
    size_t size;
} Bytes;

#define BYTES(literal) ((Bytes){(const uint8_t *)(literal), sizeof(literal) - 1})
/* The arguments of "%.*s". */
#define BYTES_FORMAT(bytes) (int)(bytes).size, (const char *)(bytes).data

static inline Bytes bytes_of(const char *text) { return (Bytes){(const uint8_t *)text, strlen(text)}; }
static inline Bytes bytes_from(Bytes bytes, size_t offset) { return (Bytes){bytes.data + offset, bytes.size - offset}; }

static inline bool bytes_starts_with(Bytes bytes, Bytes prefix) {
    return bytes.size >= prefix.size && (!prefix.size || memcmp(bytes.data, prefix.data, prefix.size) == 0);
}

static inline bool bytes_equal(Bytes a, Bytes b) { return a.size == b.size && bytes_starts_with(a, b); }

static inline int bytes_compare(Bytes a, Bytes b) {
    int order = a.size && b.size ? memcmp(a.data, b.data, MIN(a.size, b.size)) : 0;
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

static inline uint32_t load_u32(const void *from) {
    uint32_t value;
    memcpy(&value, from, sizeof value);
    return value;
}

static inline uint64_t load_u64(const void *from) {
    uint64_t value;
    memcpy(&value, from, sizeof value);
    return value;
}

static inline void store_u32(void *to, uint32_t value) { memcpy(to, &value, sizeof value); }
static inline void store_u64(void *to, uint64_t value) { memcpy(to, &value, sizeof value); }

static inline bool size_multiply(size_t a, size_t b, size_t *out) { return !__builtin_mul_overflow(a, b, out); }

/* Each take returns false, and moves nothing that matters, where the bytes run out. */
typedef struct {
    const uint8_t *data;
    size_t size, offset;
} Cursor;

static inline Cursor cursor_over(Bytes bytes) { return (Cursor){bytes.data, bytes.size, 0}; }
static inline size_t cursor_left(const Cursor *cursor) { return cursor->size - cursor->offset; }

static inline bool cursor_take(Cursor *cursor, size_t size, Bytes *out) {
    if (size > cursor_left(cursor)) return false;
    *out = (Bytes){cursor->data + cursor->offset, size};
    cursor->offset += size;
    return true;
}

static inline bool cursor_copy(Cursor *cursor, size_t size, void *out) {
    Bytes taken;
    if (!cursor_take(cursor, size, &taken)) return false;
    if (size) memcpy(out, taken.data, size);
    return true;
}

/* Unsigned LEB128. */
static inline bool cursor_take_varint(Cursor *cursor, uint64_t *out) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && cursor->offset < cursor->size; shift += 7) {
        uint8_t byte = cursor->data[cursor->offset++];
        value |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80) {
            *out = value;
            return true;
        }
    }
    return false;
}
