/* csv.h: a split of a CSV file as blocks of rows, each small enough to stay in the cache while its columns are parsed.
 * It keeps its buffers from one split to the next. Threads: one at a time. */
#pragma once

#include "source/notes.h"
#include "source/split.h"

typedef struct Csv Csv;

/* Told of a bad row, which `cause` describes. Answers SILT_OK to go on without it. */
typedef Status BadRowHandler(void *context, Bytes text, Error *cause);

MUST_USE Status csv_open(Job *job, Store *store, const ReadRules *rules, BadRowHandler *on_bad_row, void *context,
                         Csv **out, Error *error);
void csv_close(Csv *csv);

/* Appends the header's names to `out_names`, each with a NUL after it, and sets `first_row` and `has_semicolons`. */
MUST_USE Status csv_begin(Csv *csv, const Split *split, Notes *notes, Buffer *out_names, SplitResult *result,
                          Error *error);
/* *out_row_count is 0 at the end. */
MUST_USE Status csv_next(Csv *csv, size_t *out_row_count, Error *error);
/* Sets `next_row`, `line_count` and `hash`. */
MUST_USE Status csv_finish(Csv *csv, Notes *notes, SplitResult *result, Error *error);

/* These are about the current block. The spans, which the caller may change, last until the next call. */
Spans csv_column(Csv *csv, size_t position);
uint64_t csv_line(Csv *csv, size_t row);
Bytes csv_row_text(const Csv *csv, size_t row);
/* Drops the rows whose flag is set. Returns how many are left. */
size_t csv_drop_rows(Csv *csv, const uint8_t *flags);
