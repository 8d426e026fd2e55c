#include "source/json/json_window.h"

#include "base/utf8.h"

static Status end_with_margin(JsonWindow *window, Error *error) {
    if (!buffer_reserve(&window->text, SPAN_MARGIN)) return error_no_memory(error);
    memset(window->text.data + window->text.size, 0, SPAN_MARGIN);
    return SILT_OK;
}

Status json_window_begin(JsonWindow *window, Input *input, uint64_t offset, Error *error) {
    *window = (JsonWindow){input, window->text, window->marks, offset, .counted = WINDOW_START, .line = 1};
    window->text.size = 0;
    buffer_append_zeros(&window->text, WINDOW_START);
    return end_with_margin(window, error);
}

Status json_window_fill(JsonWindow *window, size_t size, Error *error) {
    Buffer *text = &window->text;
    while (!window->input_ended && text->size < WINDOW_START + size) {
        size_t before = text->size;
        TRY(input_read(window->input, WINDOW_START + size - before, text, error));
        window->input_ended = text->size == before;
    }
    TRY(end_with_margin(window, error));
    size_t marks_size = text->size / 8 + 2 * sizeof(uint64_t);
    if (!buffer_resize(&window->marks, 2 * marks_size)) return error_no_memory(error);
    KERNEL_PICK(json_mark)(buffer_bytes(text), window->marks.data, window->marks.data + marks_size);
    return SILT_OK;
}

void json_window_free(JsonWindow *window) {
    buffer_free(&window->text);
    buffer_free(&window->marks);
}

JsonParser json_window_parser(const JsonWindow *window, JsonTree *tree, Error *error) {
    JsonMarks marks = {window->marks.data, window->marks.data + window->marks.size / 2};
    return (JsonParser){tree, window->text.data, window->text.size, marks, .error = error};
}

void json_window_advance(JsonWindow *window, size_t position) {
    json_window_line(window, position);
    Buffer *text = &window->text;
    memmove(text->data + WINDOW_START, text->data + position, text->size - position + SPAN_MARGIN);
    text->size -= position - WINDOW_START;
    window->start_offset = json_window_offset(window, position);
    window->counted = WINDOW_START;
}

uint64_t json_window_line(JsonWindow *window, size_t position) {
    size_t from = MIN(position, window->counted), to = MAX(position, window->counted);
    uint64_t count = KERNEL_PICK(json_count_lines)((Bytes){window->text.data + from, to - from});
    window->line = position == to ? window->line + count : window->line - count;
    window->counted = position;
    return window->line;
}

size_t json_window_next_line(const JsonWindow *window, size_t position) {
    const uint8_t *feed = memchr(window->text.data + position, '\n', window->text.size - position);
    return feed ? (size_t)(feed + 1 - window->text.data) : window->text.size;
}

Status json_window_check_utf8(JsonWindow *window, size_t start, size_t end, Error *error) {
    size_t fault = start + utf8_valid_size((Bytes){window->text.data + start, end - start});
    if (fault == end) return SILT_OK;
    const Input *input = window->input;
    error_format(error, "the text is not valid %s", input->encoding ? input->encoding : "UTF-8");
    if (!input->has_mark) error_hint(error, "Name the file's encoding with --encoding.");
    error->line = json_window_line(window, fault);
    return SILT_CORRUPT;
}
