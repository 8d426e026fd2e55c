/* block_neon.h: block.h for NEON. */
#pragma once

#include <arm_neon.h>

/* Loaded interleaved: lane i of vector k is byte 4i + k. That order lets four shift-inserts gather the bits. */
typedef uint8x16x4_t Block;

static inline Block block_load(const uint8_t *data) { return vld4q_u8(data); }

static inline uint64_t block_bits(uint8x16_t first, uint8x16_t second, uint8x16_t third, uint8x16_t fourth) {
    uint8x16_t high_nibbles = vsriq_n_u8(vsriq_n_u8(fourth, third, 1), vsriq_n_u8(second, first, 1), 2);
    uint8x16_t both_nibbles = vsriq_n_u8(high_nibbles, high_nibbles, 4);
    return vget_lane_u64(vreinterpret_u64_u8(vshrn_n_u16(vreinterpretq_u16_u8(both_nibbles), 4)), 0);
}

static inline uint64_t block_equal(Block block, uint8_t byte) {
    uint8x16_t wanted = vdupq_n_u8(byte);
    return block_bits(vceqq_u8(block.val[0], wanted), vceqq_u8(block.val[1], wanted), vceqq_u8(block.val[2], wanted),
                      vceqq_u8(block.val[3], wanted));
}

static inline uint64_t block_at_least(Block block, uint8_t byte) {
    uint8x16_t least = vdupq_n_u8(byte);
    return block_bits(vcgeq_u8(block.val[0], least), vcgeq_u8(block.val[1], least), vcgeq_u8(block.val[2], least),
                      vcgeq_u8(block.val[3], least));
}
