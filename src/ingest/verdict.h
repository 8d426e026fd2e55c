/* verdict.h: what all the splits of one file, taken together, say about each of its columns. */
#pragma once

#include "ingest/plan.h"

typedef struct {
    const Heading *heading;
    const Settlement *columns; /* For each of the heading's. One that is in doubt, and not pinned, counts as text. */
} Verdict;

/* `scratch` holds the verdict until its next use. With `is_sample`, doubt counts for nothing, as later rows may end it.
 */
MUST_USE Status verdict_reach(const Piece *pieces, size_t count, const ReadRules *rules, bool is_sample,
                              Buffer *scratch, Verdict *out, Error *error);

/* What the doubt is, to follow a column's name, and what ends it. */
const char *doubt_message(Doubt doubt);
const char *doubt_hint(Doubt doubt);

/* One of the odd values that the file kept of that column, with its line and row counted from the file's top. */
bool verdict_find_odd_value(const FilePlan *file, size_t column, size_t skip_count, OddValue *out);
const char *odd_value_hint(const FilePlan *file, const OddValue *odd);
