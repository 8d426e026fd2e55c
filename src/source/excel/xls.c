/* The workbooks of Excel 5 to 2003: BIFF5 and BIFF8 ([MS-XLS] 2.4). Their records are held in memory, since a sheet's
 * cells may come in any order. */
#include <stdlib.h>

#include "source/excel/biff.h"
#include "source/excel/compound.h"

enum {
    RECORD_FORMULA = 0x06,
    RECORD_EOF = 0x0A,
    RECORD_EXTERN_SHEET = 0x17,
    RECORD_NAME = 0x18,
    RECORD_DATE_1904 = 0x22,
    RECORD_FILE_PASS = 0x2F,
    RECORD_CODE_PAGE = 0x42,
    RECORD_BOUND_SHEET = 0x85,
    RECORD_MUL_RK = 0xBD,
    RECORD_RICH_LABEL = 0xD6,
    RECORD_XF = 0xE0,
    RECORD_SST = 0xFC,
    RECORD_LABEL_SST = 0xFD,
    RECORD_SUP_BOOK = 0x1AE,
    RECORD_NUMBER = 0x203,
    RECORD_LABEL = 0x204,
    RECORD_BOOL_ERR = 0x205,
    RECORD_STRING = 0x207,
    RECORD_ARRAY = 0x221,
    RECORD_TABLE = 0x236,
    RECORD_RK = 0x27E,
    RECORD_FORMAT = 0x41E,
    RECORD_SHARED_FORMULA = 0x4BC,
    RECORD_BOF = 0x809,
};

enum { VERSION_BIFF8 = 0x600, DEFAULT_CODE_PAGE = 1252, RK_CELL_BYTES = 6, CELL_PLACE_BYTES = 4 };

typedef struct {
    uint16_t row, column; /* From 0. */
    uint32_t record;      /* Its offset. */
} CellPlace;

typedef struct {
    Buffer stream;
    Biff biff;
    StyleFormats formats;
    Buffer text;
    size_t book_count, own_book; /* Among the workbooks that formulas refer to; the second counts from 1. */
    Buffer referred_sheets;      /* size_t */
    Buffer places;               /* CellPlace, of the sheet being read. */
    size_t next_place;
} Xls;

static Status check_record(const Biff *biff, Error *error) {
    return biff->failed ? workbook_damaged(error, "a record is cut short, or its text is not valid") : SILT_OK;
}

static Status next_record(Biff *biff, Error *error) {
    return biff_next(biff) ? SILT_OK : workbook_damaged(error, "its records end too soon");
}

static Status read_record_at(Biff *biff, size_t offset, Error *error) {
    biff->stream.offset = MIN(offset, biff->stream.size);
    return next_record(biff, error);
}

static const char *take_name(Workbook *book, Xls *xls, size_t count) {
    xls->text.size = 0;
    biff_take_string(&xls->biff, count, &xls->text);
    return arena_string(&book->arena, buffer_text(&xls->text));
}

static void read_bound_sheet(Workbook *book, Xls *xls) {
    Sheet sheet = {.location = biff_take(&xls->biff, 4)};
    sheet.is_hidden = biff_take(&xls->biff, 1) & 3;
    sheet.has_cells = biff_take(&xls->biff, 1) == 0;
    sheet.name = take_name(book, xls, biff_take(&xls->biff, 1));
    BUFFER_PUSH(&book->sheets, sheet);
}

static void read_format(Xls *xls) {
    uint32_t id = (uint32_t)biff_take(&xls->biff, 2);
    xls->text.size = 0;
    biff_take_string(&xls->biff, biff_take(&xls->biff, xls->biff.has_code_page ? 1 : 2), &xls->text);
    style_formats_add(&xls->formats, id, buffer_bytes(&xls->text));
}

/* Some programs count more strings than they write. A cell that wants one of those is refused. */
static Status read_shared_strings(Workbook *book, Biff *biff, Error *error) {
    biff_skip(biff, 4);
    for (uint64_t left = biff_take(biff, 4); left; left--) {
        Biff ahead = *biff;
        if (!cursor_left(&biff->body) && (!biff_next(&ahead) || ahead.type != RECORD_CONTINUE)) break;
        size_t start = book->string_text.size;
        biff_take_string(biff, biff_take(biff, 2), &book->string_text);
        TRY(check_record(biff, error));
        TRY(workbook_end_string(book, start, error));
    }
    return SILT_OK;
}

static void read_sup_book(Xls *xls) {
    enum { OWN_BOOK = 0x401 };
    xls->book_count++;
    biff_skip(&xls->biff, 2);
    if (biff_take(&xls->biff, 2) == OWN_BOOK) xls->own_book = xls->book_count;
}

static void read_extern_sheet(const Workbook *book, Xls *xls) {
    for (uint64_t left = biff_take(&xls->biff, 2); left && !xls->biff.failed; left--) {
        bool is_own = biff_take(&xls->biff, 2) + 1 == xls->own_book;
        size_t first = biff_take(&xls->biff, 2), last = biff_take(&xls->biff, 2);
        size_t sheet = is_own && first == last && first < workbook_sheet_count(book) ? first : NO_SHEET;
        BUFFER_PUSH(&xls->referred_sheets, sheet);
    }
}

/* The formula of a name that is one rectangle is one PtgArea3d. */
static void read_name(Workbook *book, Xls *xls) {
    enum { AREA_3D = 0x1B, AREA_3D_BYTES = 11, TOKEN_BITS = 0x1F, COLUMN_BITS = 0x3FFF };
    Biff *biff = &xls->biff;
    biff_skip(biff, 3);
    size_t name_count = biff_take(biff, 1), formula_bytes = biff_take(biff, 2);
    biff_skip(biff, 8);
    NamedArea named = {take_name(book, xls, name_count), NO_SHEET};
    if (named.name && strcmp(named.name, "\6") == 0) named.name = "Print_Area";
    if (formula_bytes == AREA_3D_BYTES && (biff_take(biff, 1) & TOKEN_BITS) == AREA_3D) {
        size_t referred = biff_take(biff, 2);
        if (referred < BUFFER_COUNT(&xls->referred_sheets, size_t))
            named.sheet = BUFFER_ITEMS(&xls->referred_sheets, size_t)[referred];
        named.area.first_row = (uint32_t)biff_take(biff, 2) + 1;
        named.area.last_row = (uint32_t)biff_take(biff, 2) + 1;
        named.area.first_column = biff_take(biff, 2) & COLUMN_BITS;
        named.area.last_column = biff_take(biff, 2) & COLUMN_BITS;
    }
    BUFFER_PUSH(&book->names, named);
}

static Status read_global_record(Workbook *book, Xls *xls, Error *error) {
    Biff *biff = &xls->biff;
    switch (biff->type) {
    case RECORD_FILE_PASS: return workbook_refuse_encrypted(false, error);
    case RECORD_CODE_PAGE: return biff_use_code_page(biff, (unsigned)biff_take(biff, 2), error);
    case RECORD_SST: return read_shared_strings(book, biff, error);
    case RECORD_DATE_1904: book->is_1904 = biff_take(biff, 2); break;
    case RECORD_BOUND_SHEET: read_bound_sheet(book, xls); break;
    case RECORD_FORMAT: read_format(xls); break;
    case RECORD_XF: style_formats_use(&xls->formats, (uint32_t)(biff_take(biff, 4) >> 16), book); break;
    default: break;
    }
    if (!book->wants_names || biff->has_code_page) return SILT_OK;
    switch (biff->type) {
    case RECORD_SUP_BOOK: read_sup_book(xls); break;
    case RECORD_EXTERN_SHEET: read_extern_sheet(book, xls); break;
    case RECORD_NAME: read_name(book, xls); break;
    default: break;
    }
    return buffer_status(&xls->referred_sheets, error);
}

static Status read_beginning(Biff *biff, size_t offset, Error *error) {
    TRY(read_record_at(biff, offset, error));
    return biff->type == RECORD_BOF ? SILT_OK : workbook_damaged(error, "its records do not start where they should");
}

static Status open_xls(Workbook *book, Error *error) {
    Xls *xls = book->state = calloc(1, sizeof *xls);
    if (!xls || !buffer_reserve(&xls->text, 0)) return error_no_memory(error);
    Biff *biff = &xls->biff;
    TRY(compound_read_workbook(book, &xls->stream, error));
    biff->stream = cursor_over(buffer_bytes(&xls->stream));
    TRY(read_beginning(biff, 0, error));
    biff->has_code_page = biff_take(biff, 2) < VERSION_BIFF8;
    TRY(biff_use_code_page(biff, DEFAULT_CODE_PAGE, error));
    while (biff->type != RECORD_EOF) {
        TRY(next_record(biff, error));
        TRY(read_global_record(book, xls, error));
        TRY(check_record(biff, error));
    }
    return buffer_status(&xls->text, error);
}

static size_t count_cells(const Biff *biff) {
    switch (biff->type) {
    case RECORD_MUL_RK:
        return biff->body.size < CELL_PLACE_BYTES ? 1 : (biff->body.size - CELL_PLACE_BYTES) / RK_CELL_BYTES;
    case RECORD_FORMULA:
    case RECORD_RICH_LABEL:
    case RECORD_LABEL_SST:
    case RECORD_NUMBER:
    case RECORD_LABEL:
    case RECORD_BOOL_ERR:
    case RECORD_RK: return 1;
    default: return 0;
    }
}

static uint64_t place_order(const CellPlace *place) {
    return (uint64_t)place->row << 48 | (uint64_t)place->column << 32 | place->record;
}

static int compare_places(const void *a, const void *b) {
    return (place_order(a) > place_order(b)) - (place_order(a) < place_order(b));
}

static Status begin_sheet(Workbook *book, const Sheet *sheet, Error *error) {
    Xls *xls = book->state;
    Biff *biff = &xls->biff;
    xls->places.size = xls->next_place = 0;
    TRY(read_beginning(biff, sheet->location, error));
    /* A chart on the sheet has a beginning and an end of its own, and cells that cache its data. */
    for (size_t depth = 1; depth; depth = depth + (biff->type == RECORD_BOF) - (biff->type == RECORD_EOF)) {
        CellPlace place = {.record = (uint32_t)biff->stream.offset};
        TRY(next_record(biff, error));
        size_t count = depth == 1 ? count_cells(biff) : 0;
        if (!count) continue;
        place.row = (uint16_t)biff_take(biff, 2);
        place.column = (uint16_t)biff_take(biff, 2);
        TRY(check_record(biff, error));
        if (place.column + count > SHEET_COLUMNS_MAX)
            return workbook_damaged(error, "a cell lies past the last column");
        for (; count; count--, place.column++) BUFFER_PUSH(&xls->places, place);
    }
    if (xls->places.size)
        qsort(xls->places.data, BUFFER_COUNT(&xls->places, CellPlace), sizeof(CellPlace), compare_places);
    return buffer_status(&xls->places, error);
}

static double real_of_bits(uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Thirty bits of a whole number or of the top of a double, perhaps times 100. */
static double real_of_rk(uint32_t rk) {
    double value = rk & 2 ? (double)((int32_t)rk >> 2) : real_of_bits((uint64_t)(rk & ~3U) << 32);
    return rk & 1 ? value / 100 : value;
}

static void add_error(uint8_t code, uint32_t column, Rows *out) {
    static const char *const names[] = {[0x00] = "#NULL!", [0x07] = "#DIV/0!", [0x0F] = "#VALUE!", [0x17] = "#REF!",
                                        [0x1D] = "#NAME?", [0x24] = "#NUM!",   [0x2A] = "#N/A"};
    rows_add_cell(out, column, CELL_MISSING, bytes_of(code < COUNT_OF(names) && names[code] ? names[code] : "#N/A"));
}

static void add_text(Biff *biff, uint32_t column, Rows *out) {
    size_t start = out->text.size;
    biff_take_string(biff, biff_take(biff, 2), &out->text);
    rows_end_cell(out, column, cell_kind_of_text(bytes_from(buffer_bytes(&out->text), start)), start);
}

/* A result that is no number is spelt as a NaN. Text comes in a record of its own, after any that define the formula.
 */
static void add_formula_result(Workbook *book, Biff *biff, const Style *style, Rows *out) {
    enum { RESULT_TEXT, RESULT_BOOLEAN, RESULT_ERROR };
    uint32_t column = book->column - 1;
    uint64_t result = biff_take(biff, 8);
    uint8_t kind = (uint8_t)result, detail = (uint8_t)(result >> 16);
    if (result >> 48 != UINT16_MAX) {
        rows_add_number(out, column, real_of_bits(result), style, book->is_1904);
    } else if (kind == RESULT_BOOLEAN) {
        rows_add_boolean(out, column, detail);
    } else if (kind == RESULT_ERROR) {
        add_error(detail, column, out);
    } else if (kind != RESULT_TEXT) {
        rows_add_cell(out, column, CELL_BLANK, BYTES(""));
    } else {
        while (biff_next(biff) && (biff->type == RECORD_SHARED_FORMULA || biff->type == RECORD_ARRAY ||
                                   biff->type == RECORD_TABLE || biff->type == RECORD_CONTINUE))
            continue;
        if (biff->type == RECORD_STRING)
            add_text(biff, column, out);
        else
            rows_add_cell(out, column, CELL_UNSAVED, BYTES(""));
    }
}

static Status add_cell(Workbook *book, Biff *biff, CellPlace place, Rows *out, Error *error) {
    book->column = place.column + 1U;
    TRY(read_record_at(biff, place.record, error));
    uint64_t first_column = biff_take(biff, CELL_PLACE_BYTES) >> 16, value;
    biff_skip(biff, (place.column - first_column) * RK_CELL_BYTES);
    const Style *style = workbook_style(book, (uint32_t)biff_take(biff, 2));
    switch (biff->type) {
    case RECORD_NUMBER:
        rows_add_number(out, place.column, real_of_bits(biff_take(biff, 8)), style, book->is_1904);
        break;
    case RECORD_RK:
    case RECORD_MUL_RK:
        rows_add_number(out, place.column, real_of_rk((uint32_t)biff_take(biff, 4)), style, book->is_1904);
        break;
    case RECORD_LABEL_SST:
        value = biff_take(biff, 4);
        if (value >= workbook_string_count(book))
            return workbook_damaged(error, "it lacks shared string %zu", (size_t)value);
        workbook_add_string_cell(book, value, out);
        break;
    case RECORD_BOOL_ERR:
        value = biff_take(biff, 1);
        if (biff_take(biff, 1))
            add_error((uint8_t)value, place.column, out);
        else
            rows_add_boolean(out, place.column, value);
        break;
    case RECORD_FORMULA: add_formula_result(book, biff, style, out); break;
    default: add_text(biff, place.column, out); break;
    }
    return check_record(biff, error);
}

static Status next_row(Workbook *book, Rows *out, bool *out_found, Error *error) {
    Xls *xls = book->state;
    const CellPlace *places = BUFFER_ITEMS(&xls->places, CellPlace);
    size_t count = BUFFER_COUNT(&xls->places, CellPlace), start = out->text.size;
    *out_found = xls->next_place < count;
    for (bool in_row = *out_found; in_row;) {
        CellPlace place = places[xls->next_place++];
        in_row = xls->next_place < count && places[xls->next_place].row == place.row;
        if (in_row && places[xls->next_place].column == place.column) continue; /* Excel shows the later one. */
        book->row = place.row + 1U;
        TRY(add_cell(book, &xls->biff, place, out, error));
        TRY(workbook_check_row_size(out, start, error));
    }
    return SILT_OK;
}

static void close_xls(void *state) {
    Xls *xls = state;
    Buffer *buffers[] = {&xls->stream, &xls->text, &xls->referred_sheets, &xls->places};
    for (size_t i = 0; i < COUNT_OF(buffers); i++) buffer_free(buffers[i]);
    biff_free(&xls->biff);
    style_formats_free(&xls->formats);
    free(xls);
}

const WorkbookFormat xls_format = {open_xls, close_xls, begin_sheet, next_row};
