/* decoder.h: the values of one page, from any encoding but the dictionary's, in their stored form. */
#pragma once

#include "column/batch.h"
#include "parquet/layout.h"
#include "parquet/rle.h"

#define BATCH_COLUMN_BYTES_MAX (1024 * MIB)

/* Integers in the DELTA_BINARY_PACKED encoding. */
typedef struct {
    Cursor cursor;
    uint64_t miniblock_count, miniblock_size;
    uint64_t left, last, min_delta;
    bool started;
    Bytes widths; /* Of the block's remaining miniblocks. */
    const uint8_t *packed;
    unsigned width;
    uint64_t packed_left, packed_bit;
} DeltaDecoder;

/* Zeroed, it may be begun or freed. */
typedef struct {
    const Leaf *leaf;
    Encoding encoding;
    Cursor cursor;
    size_t taken;
    RleDecoder booleans;
    DeltaDecoder numbers, prefixes;
    Buffer previous, scratch;
} Decoder;

/* `bytes` must have a Buffer's padding. */
MUST_USE Status decoder_begin(Decoder *decoder, const Leaf *leaf, Encoding encoding, Bytes bytes, Error *error);
/* Appends to the values of `out`, and for byte arrays to its offsets, which must have their first. A boolean takes a
 * byte. */
MUST_USE Status decoder_take(Decoder *decoder, size_t count, Column *out, Error *error);
void decoder_free(Decoder *decoder);

/* Makes room in the values of `out`, within the limit for one batch. */
MUST_USE Status decoder_reserve(Column *out, uint64_t size, Error *error);
