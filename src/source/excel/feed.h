/* feed.h: the rows of one sheet's selected area that are not blank, read ahead a block at a time, with the footer held
 * back. A zeroed Feed may be begun; its owner frees `rows`. Failures name sheet and cell. */
#pragma once

#include "source/excel/selection.h"

enum { BLOCK_ROWS_MAX = 2048 };

typedef struct {
    uint64_t count;
    uint32_t row, column; /* Of the first. */
} CellTally;

typedef struct {
    Workbook *book;
    const Sheet *sheet;
    Area area;
    uint64_t footer_count;
    Rows rows;
    size_t first; /* The rows before this one have been used: the caller moves it on. */
    bool ended;
    CellTally unsaved, placeholders; /* The cells of those two kinds. */
} Feed;

MUST_USE Status feed_begin(Feed *feed, Workbook *book, const Sheet *sheet, Area area, uint64_t footer_count,
                           Error *error);
/* Gives the count of rows that are ready, from `first` on; none at the end. Rows that were used may go. */
MUST_USE Status feed_fill(Feed *feed, size_t *out_count, Error *error);
MUST_USE Status feed_end(Feed *feed, bool is_last, Error *error);
/* Puts the sheet before the message, and the cell unless `column`, which counts from 1, is 0. */
void feed_name_cell(const Feed *feed, uint32_t row, uint32_t column, Error *error);
