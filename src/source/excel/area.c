#include "source/excel/area.h"

#include <stdio.h>

#include "base/text.h"

enum { LETTER_COUNT = 26 };

/* Both count from 1 here, and are 0 where the text leaves them out. */
static bool parse_corner(Bytes text, uint32_t *out_row, uint32_t *out_column) {
    uint64_t row = 0, column = 0;
    size_t at = bytes_starts_with(text, BYTES("$"));
    for (; at < text.size && is_letter(text.data[at]) && column <= SHEET_COLUMNS_MAX; at++)
        column = column * LETTER_COUNT + (text.data[at] & 0x1F);
    at += bytes_starts_with(bytes_from(text, at), BYTES("$"));
    bool has_row = at < text.size;
    for (; at < text.size && is_digit(text.data[at]) && row <= UINT32_MAX; at++) row = row * 10 + (text.data[at] & 0xF);
    *out_row = (uint32_t)row;
    *out_column = (uint32_t)column;
    return at == text.size && column <= SHEET_COLUMNS_MAX && row <= UINT32_MAX && (has_row ? row : column);
}

bool area_parse(Bytes text, Area *out) {
    const uint8_t *colon = text.size ? memchr(text.data, ':', text.size) : NULL;
    Bytes first = {text.data, colon ? (size_t)(colon - text.data) : text.size};
    Bytes last = colon ? bytes_from(text, first.size + 1) : first;
    uint32_t top, left, bottom, right;
    if (!first.size || !parse_corner(first, &top, &left) || !parse_corner(last, &bottom, &right)) return false;
    *out =
        (Area){MAX(top, 1U), bottom ? bottom : UINT32_MAX, MAX(left, 1U) - 1, (right ? right : SHEET_COLUMNS_MAX) - 1};
    return (colon || (top && left)) && out->first_row <= out->last_row && out->first_column <= out->last_column;
}

const char *address_format(uint32_t row, uint32_t column, char out[ADDRESS_SIZE]) {
    char letters[sizeof "XFD"] = {0}, *start = letters + sizeof letters - 1;
    for (uint32_t rest = MIN(column + 1, (uint32_t)SHEET_COLUMNS_MAX); rest; rest = (rest - 1) / LETTER_COUNT)
        *--start = (char)('A' + (rest - 1) % LETTER_COUNT);
    snprintf(out, ADDRESS_SIZE, "%s%.0u", start, row);
    return out;
}
