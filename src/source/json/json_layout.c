#include "source/json/json_layout.h"

#define SURE_RUN_BYTES (32 * KIB)
enum { LINES_TRIED = 20, BRACES_TRIED = 1000 };

typedef struct {
    bool is_valid;
    bool is_cut; /* Valid as far as the window goes. */
    size_t end;  /* Or where it went wrong. */
} Trial;

static Trial try_value(const JsonWindow *window, size_t position) {
    Error ignored;
    JsonParser parser = json_window_parser(window, NULL, &ignored);
    size_t end = KERNEL_PICK(json_take)(&parser, NULL, 0, position);
    return (Trial){end != 0, !end && json_window_is_short(window, parser.fault), end ? end : parser.fault};
}

static bool fills_line(const JsonWindow *window, size_t position) {
    const uint8_t *text = window->text.data;
    if (text[position] != '{' && text[position] != '[') return false;
    Trial trial = try_value(window, position);
    size_t next_line = json_window_next_line(window, position);
    return (trial.is_valid || trial.is_cut) && trial.end <= next_line &&
           (trial.is_cut || json_skip_space(text, trial.end) >= next_line);
}

JsonLayout json_find_layout(const JsonWindow *window, size_t start) {
    const uint8_t *text = window->text.data;
    start = json_skip_space(text, start);
    if (text[start] == '[') {
        /* Pages of records may follow one another too, but [1,2] and then [3,4] are two rows. */
        uint8_t first = text[json_skip_space(text, start + 1)];
        Trial trial = first == '{' || first == ']' ? (Trial){0} : try_value(window, start);
        if (!trial.is_valid || text[json_skip_space(text, trial.end)] != '[') return LAYOUT_ARRAYS;
    }
    for (int line = 0; line < LINES_TRIED; line++, start = json_window_next_line(window, start))
        if (fills_line(window, start)) return LAYOUT_LINES;
    return LAYOUT_SEQUENCE;
}

/* An object inside a record is soon followed by something other than its like: a key, or a closing bracket. Returns
 * where that happens, or 0 if it does not. */
static size_t find_end_of_run(const JsonWindow *window, size_t start, JsonLayout layout) {
    const uint8_t *text = window->text.data;
    for (size_t position = start; position - start < SURE_RUN_BYTES;) {
        Trial trial = try_value(window, position);
        if (trial.is_cut) break;
        if (!trial.is_valid) return position + 1;
        position = json_skip_space(text, trial.end);
        bool closes = layout == LAYOUT_ARRAYS && text[position] == ']';
        if (json_skip_space(text, position + closes) == window->text.size) break;
        if (layout != LAYOUT_ARRAYS) return text[position] == '{' ? 0 : position;
        if (text[position] != ',') return position;
        position = json_skip_space(text, position + 1);
    }
    return 0;
}

size_t json_guess_record(const JsonWindow *window, JsonLayout layout) {
    const uint8_t *text = window->text.data;
    if (layout == LAYOUT_LINES) return json_skip_space(text, json_window_next_line(window, WINDOW_START));
    size_t position = WINDOW_START + 1;
    for (int tries = 0; tries < BRACES_TRIED && position < window->text.size; tries++) {
        const uint8_t *brace = memchr(text + position, '{', window->text.size - position);
        if (!brace) break;
        position = find_end_of_run(window, (size_t)(brace - text), layout);
        if (!position) return (size_t)(brace - text);
    }
    return window->text.size;
}
