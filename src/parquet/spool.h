/* spool.h: bytes kept in blocks of one size, so that growing neither moves them nor leaves holes in the heap.
 * Zeroed, with a block size set, it is empty. Setting `size` to 0 empties it and keeps the blocks. */
#pragma once

#include "base/buffer.h"

typedef struct {
    size_t block_bytes, size;
    Buffer blocks; /* uint8_t * */
} Spool;

MUST_USE Status spool_append(Spool *spool, Bytes bytes, Error *error);
/* From `offset`, which is below the size, to the end of its block. */
Bytes spool_bytes_at(const Spool *spool, size_t offset);
/* Leaves it empty and usable. */
void spool_free(Spool *spool);
