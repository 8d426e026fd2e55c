/* compound.h: the container of an .xls, and of any encrypted workbook: a small file system in a file ([MS-CFB]). */
#pragma once

#include "source/excel/workbook.h"

#define COMPOUND_SIGNATURE BYTES("\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1")
#define XLS_BYTES_MAX (512 * MIB)

/* Reads the stream that holds the workbook's records into the empty `out`, or says why there is none. */
MUST_USE Status compound_read_workbook(const Workbook *book, Buffer *out, Error *error);
