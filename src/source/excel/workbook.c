#include "source/excel/workbook.h"

#include "source/excel/compound.h"

enum { HEAD_BYTES = 512 };

/* Many web applications export HTML or text under the extension of a workbook, since Excel opens those too. */
static Status refuse_other_content(Bytes head, Error *error) {
    bool is_utf16 = bytes_starts_with(head, BYTES("\xFF\xFE")) || bytes_starts_with(head, BYTES("\xFE\xFF"));
    bool is_text = is_utf16 || !memchr(head.data, 0, head.size);
    const uint8_t *bracket = memchr(head.data, '<', head.size);
    bool is_markup = bracket != NULL || bytes_starts_with(head, BYTES("MIME-Version"));
    for (const uint8_t *at = head.data; bracket && at < bracket; at++) is_markup &= *at <= ' ' || *at > '~';
    if (is_text && !is_markup) {
        error_format(error, "it holds text such as CSV, not a workbook");
        error_hint(error, "Give it the extension .csv, or use --format csv.");
        return SILT_CORRUPT;
    }
    bool starts_with_record = head.size > 4 && head.data[0] == 9 && head.data[1] <= 8 && head.data[3] == 0;
    error_format(error, is_text              ? "it holds HTML or XML, not a workbook"
                        : starts_with_record ? "it holds the bare records of Excel 4 or older, which silt does not read"
                                             : "it is not a workbook, or its start is damaged");
    error_hint(error, "If Excel opens it, save it again as .xlsx.");
    return SILT_CORRUPT;
}

Status workbook_open(Workbook *book, Error *error) {
    uint8_t bytes[HEAD_BYTES];
    Bytes head = {bytes, MIN(book->object->size, sizeof bytes)};
    TRY(store_read(book->store, book->object, 0, head.size, bytes, error));
    if (bytes_starts_with(head, BYTES("PK\3\4")))
        book->format = &xlsx_format;
    else if (bytes_starts_with(head, COMPOUND_SIGNATURE))
        book->format = &xls_format;
    else
        return refuse_other_content(head, error);
    TRY(book->format->open(book, error));
    TRY(buffer_status(&book->sheets, error));
    TRY(buffer_status(&book->names, error));
    TRY(buffer_status(&book->styles, error));
    TRY(arena_status(&book->arena, error));
    return workbook_sheet_count(book) ? SILT_OK : workbook_damaged(error, "it lists no sheets");
}

void workbook_close(Workbook *book) {
    if (book->state) book->format->close(book->state);
    Buffer *buffers[] = {&book->sheets, &book->names, &book->styles, &book->strings, &book->string_text};
    for (size_t i = 0; i < COUNT_OF(buffers); i++) buffer_free(buffers[i]);
    arena_free(&book->arena);
    *book = (Workbook){0};
}

Status workbook_check_cell_size(size_t size, Error *error) {
    if (size <= CELL_BYTES_MAX) return SILT_OK;
    return error_set(error, SILT_LIMIT, "a cell's text is past the limit of %zu MiB", CELL_BYTES_MAX / MIB);
}

Status workbook_end_string(Workbook *book, size_t start, Error *error) {
    if (!buffer_reserve(&book->string_text, 0) || book->string_text.failed) return error_no_memory(error);
    Bytes text = bytes_from(buffer_bytes(&book->string_text), start);
    TRY(workbook_check_cell_size(text.size, error));
    if (book->string_text.size + book->strings.size > SHARED_STRINGS_BYTES_MAX)
        return error_set(error, SILT_LIMIT, "the workbook's shared strings are past the limit of %zu MiB",
                         SHARED_STRINGS_BYTES_MAX / MIB);
    SharedString string = {(uint32_t)start, (uint32_t)text.size, cell_kind_of_text(text)};
    BUFFER_PUSH(&book->strings, string);
    return buffer_status(&book->strings, error);
}

Status workbook_refuse_encrypted(bool by_label, Error *error) {
    error_format(error, "the workbook is encrypted %s",
                 by_label ? "by a sensitivity label or rights management" : "with a password");
    error_hint(error, "Open it in Excel, and save a copy %s.",
               by_label ? "with a label that does not encrypt" : "with no password or workbook protection");
    return SILT_UNSUPPORTED;
}

void style_formats_add(StyleFormats *formats, uint32_t id, Bytes format) {
    size_t slots_size = ((size_t)id + 1) * sizeof(uint32_t);
    if (id > UINT16_MAX) return;
    Style style = style_of_format(format);
    BUFFER_PUSH(&formats->spelt, style);
    if (slots_size > formats->slots.size) buffer_append_zeros(&formats->slots, slots_size - formats->slots.size);
    if (!formats->slots.failed)
        BUFFER_ITEMS(&formats->slots, uint32_t)[id] = (uint32_t)BUFFER_COUNT(&formats->spelt, Style);
}

void style_formats_use(const StyleFormats *formats, uint32_t id, Workbook *book) {
    uint32_t slot = id < BUFFER_COUNT(&formats->slots, uint32_t) ? BUFFER_ITEMS(&formats->slots, uint32_t)[id] : 0;
    Style style = slot ? BUFFER_ITEMS(&formats->spelt, Style)[slot - 1] : style_of_built_in(id);
    BUFFER_PUSH(&book->styles, style);
    book->styles.failed |= formats->spelt.failed || formats->slots.failed;
}

void style_formats_free(StyleFormats *formats) {
    buffer_free(&formats->spelt);
    buffer_free(&formats->slots);
}
