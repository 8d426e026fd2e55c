#include "source/excel/rows.h"

#include "base/text.h"
#include "column/parse.h"

CellKind cell_kind_of_text(Bytes text) {
    return !parse_is_null(text) ? CELL_TEXT : text_trim(text).size ? CELL_MISSING : CELL_BLANK;
}

void rows_clear(Rows *rows) {
    rows->text.size = rows->cells.size = rows->rows.size = 0;
    buffer_append_zeros(&rows->text, SPAN_FIRST_START);
}

static void cut_out(Buffer *buffer, size_t start, size_t size) {
    buffer->size -= size;
    memmove(buffer->data + start, buffer->data + start + size, buffer->size - start);
}

void rows_drop_first(Rows *rows, size_t count) {
    if (count == rows_count(rows)) {
        rows_clear(rows);
        return;
    }
    Row kept = rows_at(rows, count);
    uint32_t text_size = rows_cells(rows, kept)->start - SPAN_FIRST_START;
    cut_out(&rows->text, SPAN_FIRST_START, text_size);
    cut_out(&rows->cells, 0, kept.first_cell * sizeof(Cell));
    cut_out(&rows->rows, 0, count * sizeof(Row));
    for (size_t i = 0; i < BUFFER_COUNT(&rows->cells, Cell); i++)
        BUFFER_ITEMS(&rows->cells, Cell)[i].start -= text_size;
    for (size_t i = 0; i < rows_count(rows); i++) BUFFER_ITEMS(&rows->rows, Row)[i].first_cell -= kept.first_cell;
}

Status rows_status(const Rows *rows, Error *error) {
    return rows->text.failed || rows->cells.failed || rows->rows.failed ? error_no_memory(error) : SILT_OK;
}

void rows_free(Rows *rows) {
    buffer_free(&rows->text);
    buffer_free(&rows->cells);
    buffer_free(&rows->rows);
}
