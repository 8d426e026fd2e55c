/* writer.h: batches as a table's data files, each of about 256 MB and with its statistics.
 * Borrows: all that the target names. Threads: one at a time; many writers may work on one table. */
#pragma once

#include "column/batch.h"
#include "delta/snapshot.h"

/* Where, and in what shape, rows are written. */
typedef struct {
    Job *job;
    Store *store;
    const Schema *schema;
    uint64_t table_rows; /* About how many the table will have. Row groups grow with it. */
} DeltaTarget;

typedef struct DeltaWriter DeltaWriter;

MUST_USE Status delta_writer_open(const DeltaTarget *target, DeltaWriter **out, Error *error);
MUST_USE Status delta_writer_append(DeltaWriter *writer, const Batch *batch, Error *error);
/* Gives the files, none if there were no rows, in `arena`. They are then the caller's to commit or delete. */
MUST_USE Status delta_writer_finish(DeltaWriter *writer, Arena *arena, DeltaFile **out, size_t *out_count,
                                    Error *error);
/* Deletes its files unless it finished. */
void delta_writer_close(DeltaWriter *writer);

/* Deletes files that no commit names, as far as the store lets it. */
void delta_files_discard(Store *store, const DeltaFile *files, size_t count);
