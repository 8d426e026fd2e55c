/* hash.h: a file's content hash. It is the sum of the hashes of its chunks, so threads can each add their own part.
 * Ledgers store it: never change how it is made. */
#pragma once

#include "base/bytes.h"
#include "base/cpu.h"

#define HASH_CHUNK_BYTES (64 * KIB)

/* `part` starts at `offset`, a multiple of HASH_CHUNK_BYTES, and ends at another or at the end of the file. */
typedef uint64_t HashKernel(Bytes part, uint64_t offset);
KERNEL_DECLARE(HashKernel, hash_part);
