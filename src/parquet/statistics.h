/* statistics.h: gathering the bounds of a column, and storing and loading them by the rules of the format. */
#pragma once

#include "parquet/layout.h"
#include "parquet/reader.h"
#include "parquet/values.h"

enum { BOUND_BYTES_MAX = 256 };

/* What is known so far of a chunk or a file. Zeroed, it has seen no values. */
typedef struct {
    ParquetStatistics known; /* Its bytes point into the two buffers. */
    bool unbounded;          /* Some values may lie outside the bounds. */
    uint64_t nan_count;
    Buffer min, max;
} Tally;

/* Returns their extremes. There must be at least one value; each stands for `uses` rows. */
Extremes tally_add_values(Tally *tally, const Values *values, size_t uses);
/* Gives a chunk's statistics, valid until the tally is next used, and starts afresh. */
MUST_USE Status tally_store(Tally *tally, const Leaf *leaf, StoredStatistics *out, Error *error);

MUST_USE Status tally_add_chunk(Tally *tally, const Leaf *leaf, const Chunk *chunk, Error *error);
ParquetStatistics tally_statistics(const Tally *tally);
void tally_free(Tally *tally);

/* As much of a chunk's statistics as can be trusted. */
ParquetStatistics statistics_load(const Leaf *leaf, const Chunk *chunk);
