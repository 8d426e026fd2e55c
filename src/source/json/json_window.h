/* json_window.h: the part of a JSON file that is in memory.
 * Invariants: (1) positions are offsets into `text`, and hold until json_window_advance; pointers hold only until more
 * is read; (2) the text keeps the margins of spans.h, and the one after it is zeros. Threads: one at a time. */
#pragma once

#include "column/spans.h"
#include "source/input.h"
#include "source/json/json_kernel.h"

enum { WINDOW_START = SPAN_FIRST_START };

typedef struct {
    Input *input;
    Buffer text;
    Buffer marks;          /* Both of JsonMarks. */
    uint64_t start_offset; /* Of WINDOW_START, in the whole text. */
    bool input_ended;
    size_t counted; /* The position whose line is known. */
    uint64_t line;  /* From 1. */
} JsonWindow;

/* Empties it; the input is at `offset`. */
MUST_USE Status json_window_begin(JsonWindow *window, Input *input, uint64_t offset, Error *error);
/* Reads until it holds `size` bytes, or all that is left. */
MUST_USE Status json_window_fill(JsonWindow *window, size_t size, Error *error);
/* Drops all before `position`, which becomes WINDOW_START. */
void json_window_advance(JsonWindow *window, size_t position);
void json_window_free(JsonWindow *window);

/* It lasts until the next fill or advance, and must follow a fill. */
JsonParser json_window_parser(const JsonWindow *window, JsonTree *tree, Error *error);

/* Takes time by the distance from the position last asked for. */
uint64_t json_window_line(JsonWindow *window, size_t position);
/* The position after the next line feed; the text's end if there is none. */
size_t json_window_next_line(const JsonWindow *window, size_t position);
/* Fails unless all from `start` to `end` is UTF-8. */
MUST_USE Status json_window_check_utf8(JsonWindow *window, size_t start, size_t end, Error *error);

static inline uint64_t json_window_offset(const JsonWindow *window, size_t position) {
    return window->start_offset + (position - WINDOW_START);
}

/* Whether text that is not yet read could change how the token at `position` is taken. */
static inline bool json_window_is_short(const JsonWindow *window, size_t position) {
    return !window->input_ended && position + sizeof "\\ud83d\\ude00" > window->text.size;
}
