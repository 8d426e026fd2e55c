/* rows.h: some rows of a sheet, each value as text that column/parse.h reads back unchanged. A format adds a row's
 * cells from left to right. Check rows_status after each row.
 * Invariant: the text starts at SPAN_FIRST_START, and lies in the order of the cells. */
#pragma once

#include "base/buffer.h"

#define CELL_BYTES_MAX MIB
#define ROW_BYTES_MAX (64 * MIB)

typedef enum {
    CELL_VALUE,       /* A number, date or boolean. */
    CELL_TEXT,        /* Text, whatever it looks like. */
    CELL_MISSING,     /* An error, or a word such as N/A: null unless its column is text. */
    CELL_BLANK,       /* Text of nothing, or of spaces. */
    CELL_UNSAVED,     /* A formula whose value the file lacks. */
    CELL_PLACEHOLDER, /* No cell itself: the next is a formula whose 0 may never have been calculated. */
} CellKind;

typedef struct {
    uint32_t start, size;
    uint16_t column;
    uint8_t kind; /* CellKind */
} Cell;

typedef struct {
    uint32_t number, first_cell, cell_count;
} Row;

typedef struct {
    Buffer text;
    Buffer cells; /* Cell */
    Buffer rows;  /* Row */
} Rows;

CellKind cell_kind_of_text(Bytes text);
static inline bool cell_is_filled(const Cell *cell) { return cell->kind < CELL_BLANK; }

static inline size_t rows_count(const Rows *rows) { return BUFFER_COUNT(&rows->rows, Row); }
static inline Row rows_at(const Rows *rows, size_t index) { return BUFFER_ITEMS(&rows->rows, Row)[index]; }
static inline Cell *rows_cells(const Rows *rows, Row row) { return BUFFER_ITEMS(&rows->cells, Cell) + row.first_cell; }
static inline Bytes rows_text(const Rows *rows, const Cell *cell) {
    return (Bytes){rows->text.data + cell->start, cell->size};
}

/* Makes a cell of the text from `start` on. */
static inline void rows_end_cell(Rows *rows, uint32_t column, CellKind kind, size_t start) {
    if (!buffer_reserve(&rows->cells, sizeof(Cell))) return;
    Cell *cell = (void *)(rows->cells.data + rows->cells.size);
    *cell = (Cell){(uint32_t)start, (uint32_t)(rows->text.size - start), (uint16_t)column, (uint8_t)kind};
    rows->cells.size += sizeof(Cell);
}

static inline void rows_add_cell(Rows *rows, uint32_t column, CellKind kind, Bytes text) {
    size_t start = rows->text.size;
    buffer_append_bytes(&rows->text, text);
    rows_end_cell(rows, column, kind, start);
}

/* The same, without a call for short text, which must lie in a Buffer. */
static inline void rows_add_padded_cell(Rows *rows, uint32_t column, CellKind kind, Bytes text) {
    enum { SHORT_BYTES = BUFFER_PADDING / 2 };
    size_t start = rows->text.size;
    if (!buffer_reserve(&rows->text, text.size)) return;
    if (text.size <= SHORT_BYTES)
        memcpy(rows->text.data + start, text.data, SHORT_BYTES);
    else
        memcpy(rows->text.data + start, text.data, text.size);
    rows->text.size += text.size;
    rows_end_cell(rows, column, kind, start);
}

static inline void rows_add_boolean(Rows *rows, uint32_t column, bool truth) {
    rows_add_cell(rows, column, CELL_VALUE, truth ? BYTES("true") : BYTES("false"));
}

/* Also makes zeroed Rows ready. */
void rows_clear(Rows *rows);
void rows_drop_first(Rows *rows, size_t count);
MUST_USE Status rows_status(const Rows *rows, Error *error);
void rows_free(Rows *rows);
