/* spans.h: a column of text values that still lie in the bytes of their file.
 * Invariants, which let kernels load whole words and vectors without looking:
 * (1) SPAN_MARGIN bytes can be read before and after each value;
 * (2) `starts` and `sizes` run on with SPAN_SLACK nulls, which also keep to (1). */
#pragma once

#include "base/bytes.h"

enum {
    SPAN_MARGIN = 128,
    SPAN_SLACK = 8,
    /* A size of 0 is a null, unless it has this start: then it is the empty string. Real text starts later. */
    SPAN_EMPTY_STRING = SPAN_MARGIN,
    SPAN_FIRST_START = SPAN_MARGIN + 64,
};

typedef struct {
    const uint8_t *text;
    uint32_t *starts, *sizes;
    size_t count;
} Spans;

static inline Bytes spans_at(const Spans *spans, size_t index) {
    return (Bytes){spans->text + spans->starts[index], spans->sizes[index]};
}

/* Restores (2) after `count` has changed. */
static inline void spans_end(Spans *spans) {
    for (size_t i = spans->count; i < spans->count + SPAN_SLACK; i++) {
        spans->starts[i] = SPAN_FIRST_START;
        spans->sizes[i] = 0;
    }
}

static inline bool spans_is_null(const Spans *spans, size_t index) {
    return !spans->sizes[index] & (spans->starts[index] != SPAN_EMPTY_STRING);
}
