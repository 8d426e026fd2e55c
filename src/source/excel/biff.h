/* biff.h: the records of an .xls, and the strings in them ([MS-XLS] 2.1.4 and 2.5.293). A record is a type, a size and
 * a body, which may run on in CONTINUE records. Reading past its end gives zeros and sets `failed`. */
#pragma once

#include <iconv.h>

#include "base/buffer.h"

enum { RECORD_CONTINUE = 0x3C };

typedef struct {
    Cursor stream, body;
    uint16_t type;
    bool failed;
    bool has_code_page; /* Before Excel 97, strings are bytes that `converter` reads. */
    iconv_t converter;
    Buffer units; /* Of the string being read. */
} Biff;

/* False at the end of the stream, or of what is whole in it. */
bool biff_next(Biff *biff);
/* A whole number of 1, 2, 4 or 8 bytes. */
uint64_t biff_take(Biff *biff, size_t size);
void biff_skip(Biff *biff, size_t size);
/* Appends, as UTF-8, a string whose count of characters has been taken. */
void biff_take_string(Biff *biff, size_t count, Buffer *out);
/* Call it before taking a string. Unless `has_code_page`, strings are UTF-16 whatever this says. */
MUST_USE Status biff_use_code_page(Biff *biff, unsigned code_page, Error *error);
void biff_free(Biff *biff);
