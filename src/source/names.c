#include "source/names.h"

#include <utf8proc.h>

#include "base/text.h"

/* Returns its size. A byte that is part of no character counts as a '?'. */
static size_t next_character(const char *text, utf8proc_int32_t *out) {
    utf8proc_ssize_t size = utf8proc_iterate((const utf8proc_uint8_t *)text, -1, out);
    if (size < 1) *out = '?';
    return size < 1 ? 1 : (size_t)size;
}

const char *name_loose_key(Arena *arena, const char *name) {
    const char *folded = text_fold(arena, name);
    char *key = folded ? ARENA_ARRAY(arena, char, strlen(folded) + 1) : NULL;
    if (!key) return NULL;
    for (size_t size, used = 0; *folded; folded += size) {
        utf8proc_int32_t character;
        size = next_character(folded, &character);
        utf8proc_category_t category = utf8proc_category(character);
        bool is_spacing = category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_CF;
        if (is_spacing || character == '_' || character == '-' || character == '.') continue;
        memcpy(key + used, folded, size);
        used += size;
    }
    return key;
}

const char *name_snake(Arena *arena, const char *name) {
    /* At worst each byte gains a '_', or a letter's lower case is half as long again. */
    uint8_t *snake = ARENA_ARRAY(arena, uint8_t, strlen(name) * 2 + 1);
    if (!snake) return NULL;
    bool word_ended = false, after_lower = false;
    for (size_t used = 0; *name;) {
        utf8proc_int32_t character;
        name += next_character(name, &character);
        utf8proc_category_t category = utf8proc_category(character);
        bool in_word = category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NO;
        word_ended |= !in_word || (after_lower && category == UTF8PROC_CATEGORY_LU);
        after_lower = category == UTF8PROC_CATEGORY_LL;
        if (!in_word) continue;
        if (word_ended && used) snake[used++] = '_';
        word_ended = false;
        used += (size_t)utf8proc_encode_char(utf8proc_tolower(character), snake + used);
    }
    return (const char *)snake;
}
