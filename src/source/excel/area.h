/* area.h: rectangles of cells, and addresses such as B5. */
#pragma once

#include "base/bytes.h"

enum { SHEET_COLUMNS_MAX = 16384, ADDRESS_SIZE = sizeof "XFD4294967295" };

/* Rows count from 1 and columns from 0. The last ones are included. */
typedef struct {
    uint32_t first_row, last_row, first_column, last_column;
} Area;

#define WHOLE_SHEET ((Area){1, UINT32_MAX, 0, SHEET_COLUMNS_MAX - 1})

/* B5:H20, B5:H, B:H, 5:20 or B5, perhaps with $ signs. */
bool area_parse(Bytes text, Area *out);
/* With a row of 0 it gives the column's letters alone. Returns `out`. */
const char *address_format(uint32_t row, uint32_t column, char out[ADDRESS_SIZE]);
