/* unpack.h: a compressed stream, a piece at a time. Threads: one at a time. */
#pragma once

#include "source/kind.h"

typedef struct Unpacker Unpacker;

MUST_USE Status unpacker_open(Packing packing, Unpacker **out, Error *error);
void unpacker_close(Unpacker *unpacker);
/* Of all that has come out so far. */
uint64_t unpacker_size(const Unpacker *unpacker);

/* Takes from `packed` and appends up to `size_max` bytes to `out`. It stops short only when `packed` is used up. */
MUST_USE Status unpacker_run(Unpacker *unpacker, Cursor *packed, size_t size_max, Buffer *out, Error *error);
/* Once the file has ended and no more comes out: fails if the stream has not ended too. */
MUST_USE Status unpacker_finish(const Unpacker *unpacker, Error *error);
