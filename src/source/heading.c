#include "source/heading.h"

#include "base/map.h"
#include "base/text.h"
#include "source/names.h"

typedef struct {
    const ReadRules *rules;
    Arena *arena;
    HeadingColumn *columns;
    size_t count;
    Map owners;          /* Key to the column that keeps that name. */
    size_t *last_suffix; /* For each owner, so that n repeats take n tries and not n squared. */
} Naming;

static const char *plain_name(const Naming *naming, const char *written, size_t position) {
    const char *name = arena_text(naming->arena, text_trim(bytes_of(written)));
    if (name && naming->rules->options->column_names == NAMES_SNAKE) name = name_snake(naming->arena, name);
    return name && !*name ? arena_format(naming->arena, "column_%zu", position + 1) : name;
}

/* The first to ask for a name owns it. */
static Status claim_name(Naming *naming, size_t index, Error *error) {
    HeadingColumn *column = &naming->columns[index];
    column->key = column->name ? text_fold(naming->arena, column->name) : NULL;
    if (!column->key) return error_no_memory(error);
    if (map_get(&naming->owners, bytes_of(column->key)) != MAP_ABSENT) return SILT_OK;
    return map_put(&naming->owners, bytes_of(column->key), index, error);
}

static Status rename_repeat(Naming *naming, size_t index, Error *error) {
    HeadingColumn *column = &naming->columns[index];
    const char *name = column->name;
    size_t owner = map_get(&naming->owners, bytes_of(column->key));
    if (owner < naming->count && naming->columns[owner].is_folder && !column->is_folder) column->same_name = owner;
    while (map_get(&naming->owners, bytes_of(column->key)) != index) {
        column->name = arena_format(naming->arena, "%s_%zu", name, ++naming->last_suffix[owner] + 1);
        TRY(claim_name(naming, index, error));
    }
    return SILT_OK;
}

/* Options may name a column as it was written or as it ends up. Returns whether it stays. */
static bool apply_options(const Naming *naming, const char *written, HeadingColumn *column, bool *exclusion_matched) {
    const ReadRules *rules = naming->rules;
    if (!rules->options->exclude.count && !rules->options->types.count) return true;
    const char *keys[] = {name_loose_key(naming->arena, column->name), name_loose_key(naming->arena, written)};
    bool excluded = false;
    for (size_t k = 0; k < COUNT_OF(keys) && !naming->arena->failed; k++) {
        if (!column->pin) column->pin = read_rules_pin(rules, keys[k]);
        for (size_t i = 0; i < rules->options->exclude.count; i++)
            if (strcmp(rules->excluded_keys[i], keys[k]) == 0) excluded = exclusion_matched[i] = true;
    }
    return !excluded;
}

static Status name_columns(Naming *naming, const char *const *names, size_t own_count, Error *error) {
    TRY(map_put(&naming->owners, BYTES(FILE_PATH_COLUMN), naming->count, error));
    for (size_t turn = 0; turn < naming->count; turn++) {
        size_t i = (turn + own_count) % naming->count; /* Folders claim their names first. */
        bool is_folder = i >= own_count;
        naming->columns[i] = (HeadingColumn){plain_name(naming, names[i], i), .is_folder = is_folder,
                                             .position = is_folder ? i - own_count : i, .same_name = NO_COLUMN};
        TRY(claim_name(naming, i, error));
    }
    for (size_t i = 0; i < naming->count; i++) TRY(rename_repeat(naming, i, error));
    return SILT_OK;
}

Status heading_make(const ReadRules *rules, const char *const *names, size_t own_count, size_t folder_count,
                    Arena *arena, Heading *out, Error *error) {
    size_t count = own_count + folder_count;
    Naming naming = {rules, arena, ARENA_ARRAY(arena, HeadingColumn, count), count,
                     .last_suffix = ARENA_ARRAY(arena, size_t, count + 1)};
    *out = (Heading){naming.columns, 0, ARENA_ARRAY(arena, bool, rules->options->exclude.count)};
    size_t *new_index = ARENA_ARRAY(arena, size_t, count);
    TRY(arena_status(arena, error));
    Status status = name_columns(&naming, names, own_count, error);
    map_free(&naming.owners);
    TRY(status);
    for (size_t i = 0; i < count; i++) {
        HeadingColumn column = naming.columns[i];
        bool stays = apply_options(&naming, names[i], &column, out->exclusion_matched);
        new_index[i] = stays ? out->count : NO_COLUMN;
        if (stays) out->columns[out->count++] = column;
    }
    for (size_t i = 0; i < out->count; i++)
        if (out->columns[i].same_name != NO_COLUMN) out->columns[i].same_name = new_index[out->columns[i].same_name];
    return arena_status(arena, error);
}
