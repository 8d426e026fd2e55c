/* block_avx512.h: block.h for AVX-512 with VBMI2. */
#pragma once

#include <immintrin.h>

typedef __m512i Block;

static inline Block block_load(const uint8_t *data) { return _mm512_loadu_si512(data); }

static inline uint64_t block_equal(Block block, uint8_t byte) {
    return _mm512_cmpeq_epi8_mask(block, _mm512_set1_epi8((char)byte));
}

static inline uint64_t block_at_least(Block block, uint8_t byte) {
    return _mm512_cmpge_epu8_mask(block, _mm512_set1_epi8((char)byte));
}

static inline void bits_list(uint64_t bits, uint32_t base, uint32_t *out) {
    const __m512i counting =
        _mm512_set_epi64(0x3F3E3D3C3B3A3938, 0x3736353433323130, 0x2F2E2D2C2B2A2928, 0x2726252423222120,
                         0x1F1E1D1C1B1A1918, 0x1716151413121110, 0x0F0E0D0C0B0A0908, 0x0706050403020100);
    __m512i positions = _mm512_maskz_compress_epi8(bits, counting);
    unsigned done = 0;
    do {
        __m512i sixteen = _mm512_cvtepu8_epi32(_mm512_castsi512_si128(positions));
        _mm512_storeu_si512(out + done, _mm512_add_epi32(sixteen, _mm512_set1_epi32((int)base)));
        positions = _mm512_alignr_epi32(positions, positions, 4);
        done += 16;
    } while (done < bits_count(bits));
}
