#include "source/hash.h"

/* Inline, xxHash takes the widest vectors that this build of the file may use. */
#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t KERNEL(hash_part)(Bytes part, uint64_t offset) {
    uint64_t sum = 0;
    for (size_t done = 0; done < part.size; done += HASH_CHUNK_BYTES)
        sum += XXH3_64bits_withSeed(part.data + done, MIN(part.size - done, HASH_CHUNK_BYTES), offset + done);
    return sum;
}
