/* expansion.h: how far compressed data may grow, be it a zip or a stream. */
#pragma once

#include "base/bytes.h"

/* Tables shrink some 3 to 50 times. The ratio is below 1,032, which is the most that deflate can reach. */
enum { EXPANSION_RATIO_MAX = 500, EXPANSION_FREE_MIB = 256 };

MUST_USE static inline Status expansion_check(uint64_t packed_size, Uint128 unpacked_size, Error *error) {
    if (unpacked_size <= MAX((Uint128)packed_size * EXPANSION_RATIO_MAX, EXPANSION_FREE_MIB * MIB)) return SILT_OK;
    error_format(error, "it unpacks to more than %d times its size, which is the limit past %d MiB",
                 EXPANSION_RATIO_MAX, EXPANSION_FREE_MIB);
    error_hint(error, "If you trust the file, unpack it first.");
    return SILT_LIMIT;
}
