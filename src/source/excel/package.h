/* package.h: the small parts of an .xlsx, read with expat: where its sheets lie, and its names, tables and styles. */
#pragma once

#include "source/excel/workbook.h"

#define SMALL_PART_BYTES_MAX (128 * MIB)
#define NO_PART SIZE_MAX

/* A sheet's `location` is the index of its part, or NO_PART if that is missing. */
typedef struct {
    StoreObject *parts; /* In the workbook's arena. */
    size_t strings_part;
} Package;

MUST_USE Status package_read(Store *archive, Workbook *book, Package *out, Error *error);
