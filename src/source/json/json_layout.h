/* json_layout.h: what can be told of a file from one window, without reading its records. */
#pragma once

#include "source/json/json_window.h"

typedef enum {
    LAYOUT_ARRAYS,   /* The records are the elements of arrays. */
    LAYOUT_SEQUENCE, /* One follows another. */
    LAYOUT_LINES,    /* The same, and each has a line, so a bad one can be passed over. */
} JsonLayout;

/* `start` is the top of the file. */
JsonLayout json_find_layout(const JsonWindow *window, size_t start);

/* The window starts anywhere in the file. Gives the likely position of the first record that starts later. */
size_t json_guess_record(const JsonWindow *window, JsonLayout layout);
