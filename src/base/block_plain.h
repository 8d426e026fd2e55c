/* block_plain.h: block.h in plain C, against which the others are tested. */
#pragma once

typedef struct {
    const uint8_t *bytes;
} Block;

static inline Block block_load(const uint8_t *data) { return (Block){data}; }

static inline uint64_t block_equal(Block block, uint8_t byte) {
    uint64_t bits = 0;
    for (unsigned i = 0; i < BLOCK_BYTES; i++) bits |= (uint64_t)(block.bytes[i] == byte) << i;
    return bits;
}

static inline uint64_t block_at_least(Block block, uint8_t byte) {
    uint64_t bits = 0;
    for (unsigned i = 0; i < BLOCK_BYTES; i++) bits |= (uint64_t)(block.bytes[i] >= byte) << i;
    return bits;
}
