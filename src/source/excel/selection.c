#include "source/excel/selection.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "base/text.h"

typedef enum { ASKED_NOT, ASKED_AMONG_OTHERS, ASKED_ALONE } Asked;

typedef struct {
    Workbook *book;
    const ReadOptions *options;
    Notes *notes;
    const char *path;
    size_t count;
    /* For each sheet. */
    const char **keys;
    Asked *asked;
    Selection *selections; /* With no sheet where --range does not reach. */
} Chooser;

/* Equal for names that differ only in case and in the spaces around them. "" when memory runs out. */
static const char *key_of(Arena *arena, Bytes name) {
    const char *trimmed = arena_text(arena, text_trim(name)), *key = trimmed ? text_fold(arena, trimmed) : NULL;
    arena->failed |= !key;
    return key ? key : "";
}

static bool ask_by_name(Chooser *chooser, const char *key) {
    bool found = false;
    for (size_t i = 0; i < chooser->count; i++) {
        if (strcmp(chooser->keys[i], key) != 0) continue;
        chooser->asked[i] = ASKED_ALONE;
        found = true;
    }
    return found;
}

static bool is_position(const char *key) { return !key[strspn(key, "0123456789")]; }

static bool ask_by_position(Chooser *chooser, const char *key) {
    unsigned long position = is_position(key) ? strtoul(key, NULL, 10) : 0;
    if (position < 1 || position > chooser->count) return false;
    chooser->asked[position - 1] = ASKED_ALONE;
    return true;
}

static bool ask_by_wildcard(Chooser *chooser, const char *key) {
    bool found = false;
    for (size_t i = 0; i < chooser->count; i++) {
        if (fnmatch(key, chooser->keys[i], 0) != 0) continue;
        chooser->asked[i] = MAX(chooser->asked[i], ASKED_AMONG_OTHERS);
        found = true;
    }
    return found;
}

/* A name may have commas, or be a number, so it is tried first. */
static void ask_for(Chooser *chooser, const char *list) {
    Arena *arena = &chooser->book->arena;
    if (ask_by_name(chooser, key_of(arena, bytes_of(list)))) return;
    for (const char *at = list; *at; at += *at == ',') {
        Bytes item = {(const uint8_t *)at, strcspn(at, ",")};
        const char *key = key_of(arena, item);
        at += item.size;
        if (!*key || ask_by_name(chooser, key) || ask_by_position(chooser, key) || ask_by_wildcard(chooser, key))
            continue;
        notes_add(chooser->notes, (SiltNote){.file = chooser->path}, "no sheet matches --sheets \"%.*s\"",
                  BYTES_FORMAT(text_trim(item)));
    }
}

static bool has_name(TextList names, const char *key, Arena *arena) {
    for (size_t i = 0; i < names.count; i++)
        if (strcmp(key_of(arena, bytes_of(names.items[i])), key) == 0) return true;
    return false;
}

bool selection_lacks_a_name(const ReadOptions *options, TextList names, Arena *arena) {
    for (size_t i = 0; i < options->sheets.count; i++) {
        const char *list = options->sheets.items[i];
        if (has_name(names, key_of(arena, bytes_of(list)), arena)) continue;
        for (const char *at = list; *at; at += *at == ',') {
            Bytes item = {(const uint8_t *)at, strcspn(at, ",")};
            const char *key = key_of(arena, item);
            at += item.size;
            if (!is_position(key) && !strpbrk(key, "*?[") && !has_name(names, key, arena)) return true;
        }
    }
    return false;
}

static void reach(Chooser *chooser, size_t sheet, Area area, bool lacks_header) {
    chooser->selections[sheet] =
        (Selection){workbook_sheet(chooser->book, sheet), area, chooser->options->range != NULL, lacks_header};
}

/* Several sheets may each have their own area of one name. */
static Status reach_named_areas(Chooser *chooser, const char *range, bool *out_found, Error *error) {
    Workbook *book = chooser->book;
    const char *key = key_of(&book->arena, bytes_of(range));
    for (size_t i = 0; i < BUFFER_COUNT(&book->names, NamedArea); i++) {
        const NamedArea *named = &BUFFER_ITEMS(&book->names, NamedArea)[i];
        if (strcmp(key_of(&book->arena, bytes_of(named->name)), key) != 0) continue;
        if (named->sheet == NO_SHEET) {
            error_format(error, "the name \"%s\" does not stand for one fixed rectangle of cells", named->name);
            error_hint(error, "Give --range the cells themselves, such as B5:H.");
            return SILT_UNSUPPORTED;
        }
        reach(chooser, named->sheet, named->area, named->lacks_header);
        if (!chooser->options->sheets.count) chooser->asked[named->sheet] = ASKED_ALONE;
        *out_found = true;
    }
    return SILT_OK;
}

static Status apply_range(Chooser *chooser, Error *error) {
    const char *range = chooser->options->range;
    Area area = WHOLE_SHEET;
    bool is_named = false;
    if (range) TRY(reach_named_areas(chooser, range, &is_named, error));
    if (is_named) return SILT_OK;
    if (range && !area_parse(text_trim(bytes_of(range)), &area)) {
        error_format(error, "--range \"%s\" is not a range of cells, nor a name or table in this workbook", range);
        error_hint(error, "Give cells as B5:H20, or B5:H for all the rows below; choose sheets with --sheets.");
        return SILT_CORRUPT;
    }
    if (range && !strchr(range, ':'))
        area = (Area){area.first_row, UINT32_MAX, area.first_column, SHEET_COLUMNS_MAX - 1};
    for (size_t i = 0; i < chooser->count; i++) reach(chooser, i, area, false);
    return SILT_OK;
}

static bool is_same_sheet(Arena *arena, const char *name, const char *other) {
    const char *key = text_fold(arena, name), *other_key = text_fold(arena, other);
    arena->failed |= !key || !other_key;
    return key && other_key && strcmp(key, other_key) == 0;
}

static bool is_chosen(Chooser *chooser, size_t index) {
    const Sheet *sheet = chooser->selections[index].sheet;
    const ReadOptions *options = chooser->options;
    Asked asked = chooser->asked[index];
    if (asked == ASKED_NOT) return false;
    SiltNote place = {.file = chooser->path};
    const char *name = workbook_sheet(chooser->book, index)->name;
    if (options->only_sheet && !is_same_sheet(&chooser->book->arena, options->only_sheet, name)) return false;
    if (sheet && sheet->has_cells && (!sheet->is_hidden || asked == ASKED_ALONE || options->hidden_sheets)) return true;
    if (sheet && sheet->has_cells) {
        place.hint = "To read it, name it in --sheets or use --hidden-sheets.";
        notes_add(chooser->notes, place, "skipped the hidden sheet \"%s\"", name);
    } else if (sheet) {
        notes_add(chooser->notes, place, "skipped the sheet \"%s\", which is a chart or a macro", name);
    } else if (asked == ASKED_ALONE) {
        notes_add(chooser->notes, place, "skipped the sheet \"%s\", since --range lies on another", name);
    }
    return false;
}

Status selection_make(Workbook *book, const ReadOptions *options, Notes *notes, const char *path, Selection **out,
                      size_t *out_count, Error *error) {
    Arena *arena = &book->arena;
    size_t count = workbook_sheet_count(book);
    Chooser chooser = {book,
                       options,
                       notes,
                       path,
                       count,
                       ARENA_ARRAY(arena, const char *, count),
                       ARENA_ARRAY(arena, Asked, count),
                       ARENA_ARRAY(arena, Selection, count)};
    TRY(arena_status(arena, error));
    for (size_t i = 0; i < count; i++) {
        chooser.keys[i] = key_of(arena, bytes_of(workbook_sheet(book, i)->name));
        chooser.asked[i] = options->sheets.count ? ASKED_NOT : ASKED_AMONG_OTHERS;
    }
    for (size_t i = 0; i < options->sheets.count; i++) ask_for(&chooser, options->sheets.items[i]);
    TRY(apply_range(&chooser, error));
    *out = chooser.selections;
    *out_count = 0;
    for (size_t i = 0; i < count; i++)
        if (is_chosen(&chooser, i)) chooser.selections[(*out_count)++] = chooser.selections[i];
    return arena_status(arena, error);
}
