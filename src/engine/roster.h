/* roster.h: which table of a folder mirrors which sheet of a source.
 * Only the tables record it: each has SOURCE//TABLE/SHEET as the name of its source. So a table keeps its sheet for as
 * long as it exists, no crash can part the two, and neither a plain mirror nor a copy under another name is ever ours.
 */
#pragma once

#include "engine/workbooks.h"
#include "lake/folder.h"

typedef struct {
    const char *name, *sheet;
    const char *sheet_key; /* Folded: a sheet is the same in any case. */
    const char *path;      /* As the user would write it. */
    Places places;
} SheetTable;

/* The source's tables in the folder, and a new one for each sheet that has none. `places` are those of the folder.
 * All is in the round's arena. */
MUST_USE Status roster_make(Round *round, const Places *places, const LakeFolder *folder, const Workbooks *workbooks,
                            SheetTable **out, size_t *out_count, Error *error);
