#include "source/excel/style.h"

#include "base/text.h"

typedef struct {
    bool has_day_or_year, has_m, has_clock, has_elapsed;
    bool has_other; /* Something that a code's pattern cannot have. */
    Style code;
} Signs;

static void see_pattern(Signs *signs, uint8_t byte) {
    if ((byte != '0' && byte != '-' && byte != ' ') || signs->code.pattern_size == STYLE_PATTERN_MAX)
        signs->has_other = true;
    else
        signs->code.pattern[signs->code.pattern_size++] = (char)byte;
}

static void see_literal(Signs *signs, Bytes text) {
    for (size_t i = 0; i < text.size; i++) see_pattern(signs, text.data[i] == '0' ? '?' : text.data[i]);
}

static void see_symbol(Signs *signs, uint8_t byte) {
    uint8_t letter = is_letter(byte) ? byte | 0x20 : 0;
    signs->has_day_or_year |= letter == 'd' || letter == 'y';
    signs->has_m |= letter == 'm';
    signs->has_clock |= letter == 'h' || letter == 's';
    see_pattern(signs, byte);
}

/* Brackets also hold colours, conditions and locales. */
static bool is_elapsed_unit(Bytes text) {
    for (size_t i = 0; i < text.size; i++)
        if (!is_letter(text.data[i]) || !strchr("hms", text.data[i] | 0x20)) return false;
    return text.size > 0;
}

static Bytes take_until(Cursor *cursor, uint8_t end) {
    Bytes text = {cursor->data + cursor->offset, 0};
    while (cursor_left(cursor) && cursor->data[cursor->offset++] != end) text.size++;
    return text;
}

/* Only the first section counts: the others are for negative numbers, zero and text. */
static Signs read_signs(Bytes format) {
    Signs signs = {.code.kind = STYLE_CODE};
    Cursor cursor = cursor_over(format);
    Bytes next;
    for (uint8_t byte; cursor_copy(&cursor, 1, &byte) && byte != ';';) {
        if (byte == '"')
            see_literal(&signs, take_until(&cursor, '"'));
        else if (byte == '[')
            signs.has_elapsed |= is_elapsed_unit(take_until(&cursor, ']'));
        else if (byte != '\\' && byte != '_' && byte != '*')
            see_symbol(&signs, byte);
        else if (cursor_take(&cursor, 1, &next) && byte == '\\')
            see_literal(&signs, next);
    }
    return signs;
}

Style style_of_format(Bytes format) {
    /* LibreOffice and some localised programs spell "General" out, and those words have the letters of dates. */
    if (text_is_word(format, "standard") || text_is_word(format, "g/standard")) return (Style){STYLE_NUMBER};
    Signs signs = read_signs(format);
    if (signs.has_elapsed) return (Style){STYLE_DURATION};
    if (signs.has_clock) return (Style){signs.has_day_or_year ? STYLE_DATE_TIME : STYLE_TIME};
    if (signs.has_day_or_year || signs.has_m) return (Style){STYLE_DATE};
    Style code = signs.code;
    while (code.pattern_size && code.pattern[code.pattern_size - 1] == ' ') code.pattern_size--;
    bool is_code = !signs.has_other && code.pattern_size >= 2 && memcmp(code.pattern, "00", 2) == 0 &&
                   code.pattern[code.pattern_size - 1] == '0';
    return is_code ? code : (Style){STYLE_NUMBER};
}

Style style_of_built_in(uint32_t id) {
    /* 27 to 36 and 50 to 58 are Chinese, Japanese and Korean; 71 to 81 are Thai. */
    static const struct {
        uint8_t first, last, kind;
    } runs[] = {{14, 17, STYLE_DATE},      {18, 21, STYLE_TIME}, {22, 22, STYLE_DATE_TIME}, {27, 31, STYLE_DATE},
                {32, 33, STYLE_TIME},      {34, 36, STYLE_DATE}, {45, 45, STYLE_TIME},      {46, 46, STYLE_DURATION},
                {47, 47, STYLE_TIME},      {50, 58, STYLE_DATE}, {71, 74, STYLE_DATE},      {75, 76, STYLE_TIME},
                {77, 77, STYLE_DATE_TIME}, {78, 78, STYLE_TIME}, {79, 79, STYLE_DURATION},  {80, 80, STYLE_TIME},
                {81, 81, STYLE_DATE}};
    for (size_t i = 0; i < COUNT_OF(runs); i++)
        if (id >= runs[i].first && id <= runs[i].last) return (Style){runs[i].kind};
    return (Style){STYLE_NUMBER};
}
