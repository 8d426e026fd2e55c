/* block_avx2.h: block.h for AVX2. */
#pragma once

#include <immintrin.h>

typedef struct {
    __m256i low, high;
} Block;

static inline Block block_load(const uint8_t *data) {
    return (Block){_mm256_loadu_si256((const void *)data), _mm256_loadu_si256((const void *)(data + 32))};
}

static inline uint64_t block_bits(__m256i low, __m256i high) {
    return (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)(uint32_t)_mm256_movemask_epi8(high) << 32;
}

static inline uint64_t block_equal(Block block, uint8_t byte) {
    __m256i wanted = _mm256_set1_epi8((char)byte);
    return block_bits(_mm256_cmpeq_epi8(block.low, wanted), _mm256_cmpeq_epi8(block.high, wanted));
}

static inline uint64_t block_at_least(Block block, uint8_t byte) {
    __m256i least = _mm256_set1_epi8((char)byte);
    return block_equal((Block){_mm256_min_epu8(block.low, least), _mm256_min_epu8(block.high, least)}, byte);
}
