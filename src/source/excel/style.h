/* style.h: what a cell's number format says about the meaning of its number (ECMA-376 part 1, 18.8.30 and 18.8.31). */
#pragma once

#include "base/bytes.h"

typedef enum {
    STYLE_NUMBER,
    STYLE_CODE, /* 00000 or 000-00-0000 */
    STYLE_DATE,
    STYLE_DATE_TIME,
    STYLE_TIME,
    STYLE_DURATION, /* [h]:mm */
} StyleKind;

enum { STYLE_PATTERN_MAX = 30 };

typedef struct {
    uint8_t kind; /* StyleKind */
    uint8_t pattern_size;
    char pattern[STYLE_PATTERN_MAX]; /* Of a code: zeros, with dashes or spaces between them. */
} Style;

Style style_of_format(Bytes format);
/* For the formats that a workbook may use without spelling them. */
Style style_of_built_in(uint32_t id);
