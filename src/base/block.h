/* block.h: 64 bytes at a time, for *_kernel.c files. Each instruction set gives:
 *   Block    block_load(const uint8_t *data)
 *   uint64_t block_equal(Block block, uint8_t byte)       bit i: byte i equals `byte`
 *   uint64_t block_at_least(Block block, uint8_t byte)    bit i: byte i, unsigned, is `byte` or more
 *   uint64_t bits_prefix_xor(uint64_t bits)               bit i: the parity of bits 0 to i
 *   void     bits_list(uint64_t bits, uint32_t base, uint32_t *out)
 *            writes base + i for each set bit i; it may write up to 64 entries whatever their number */
#pragma once

#include "base/bytes.h"
#include "base/cpu.h"

enum { BLOCK_BYTES = 64 };

static inline unsigned bits_count(uint64_t bits) { return (unsigned)__builtin_popcountll(bits); }
static inline unsigned bits_first(uint64_t bits) { return (unsigned)__builtin_ctzll(bits); }

#define BLOCK_ISA_plain 1
#define BLOCK_ISA_neon 2
#define BLOCK_ISA_avx2 3
#define BLOCK_ISA_avx512 4

#if KERNEL(BLOCK_ISA) == BLOCK_ISA_avx512
#include "base/block_avx512.h"
#elif KERNEL(BLOCK_ISA) == BLOCK_ISA_avx2
#include "base/block_avx2.h"
#elif KERNEL(BLOCK_ISA) == BLOCK_ISA_neon
#include "base/block_neon.h"
#else
#include "base/block_plain.h"
#endif

#ifdef __PCLMUL__
#include <wmmintrin.h>
static inline uint64_t bits_prefix_xor(uint64_t bits) {
    return (uint64_t)_mm_cvtsi128_si64(_mm_clmulepi64_si128(_mm_cvtsi64_si128((int64_t)bits), _mm_set1_epi8(-1), 0));
}
#else
static inline uint64_t bits_prefix_xor(uint64_t bits) {
    for (unsigned shift = 1; shift < 64; shift *= 2) bits ^= bits << shift;
    return bits;
}
#endif

#if KERNEL(BLOCK_ISA) != BLOCK_ISA_avx512
/* Eight at a time, wanted or not: a branch for each bit would be mispredicted in most blocks. */
static inline void bits_list(uint64_t bits, uint32_t base, uint32_t *out) {
    do {
        for (int i = 0; i < 8; i++, bits &= bits - 1) *out++ = base + bits_first(bits | UINT64_C(1) << 63);
    } while (bits);
}
#endif
