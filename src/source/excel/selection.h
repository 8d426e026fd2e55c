/* selection.h: the sheets, and the cells of each, that --sheets, --hidden-sheets and --range choose. */
#pragma once

#include "source/excel/workbook.h"
#include "source/notes.h"
#include "source/options.h"

typedef struct {
    const Sheet *sheet;
    Area area;
    bool is_exact;     /* The user gave the area, so it holds no titles. */
    bool lacks_header; /* A table of the workbook's own may say so. */
} Selection;

/* In the workbook's order and arena. What was passed over, or matched nothing, goes to `notes`, about `path`. */
MUST_USE Status selection_make(Workbook *book, const ReadOptions *options, Notes *notes, const char *path,
                               Selection **out, size_t *out_count, Error *error);
/* Whether --sheets has a plain name, neither a position nor a wildcard, that is none of `names`. */
bool selection_lacks_a_name(const ReadOptions *options, TextList names, Arena *arena);
