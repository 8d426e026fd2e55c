#include "source/json/json_columns.h"

#include "base/text.h"
#include "source/names.h"

enum { ARRAY_DEPTH_MAX = 32 }; /* Delta's readers recurse through a schema, and some give up not far past this. */

void json_columns_free(JsonColumns *columns) {
    buffer_free(&columns->paths);
    buffer_free(&columns->name);
}

static const char *spell(JsonColumns *columns, const JsonPath *path, char separator) {
    columns->name.size = 0;
    json_path_spell(path, separator, &columns->name);
    return buffer_text(&columns->name);
}

static Status add_column(JsonColumns *columns, Scan *scan, JsonPath *path, size_t parent, const char *name,
                         uint64_t origin, Error *error) {
    TRY(buffer_status(&columns->name, error));
    TRY(scan_add_column(scan, parent, name, origin, &path->column, error));
    buffer_append_zeros(&columns->paths, (path->column + 1) * sizeof(JsonPath *) - columns->paths.size);
    TRY(buffer_status(&columns->paths, error));
    BUFFER_ITEMS(&columns->paths, JsonPath *)[path->column] = path;
    const HeadingColumn *column = scan_column(scan, path->column);
    path->is_excluded = column->is_excluded;
    path->is_whole = column->is_excluded || column->pin;
    /* What is kept as JSON text must still be taken apart if some of it may be excluded. */
    path->is_opaque = column->is_excluded || (column->pin && !scan->rules->options->exclude.count);
    return SILT_OK;
}

static bool is_excluded(const ReadRules *rules, const char *name, Arena *scratch) {
    const char *key = name_loose_key(scratch, name);
    for (size_t i = 0; key && i < rules->options->exclude.count; i++)
        if (strcmp(rules->excluded_keys[i], key) == 0) return true;
    return false;
}

/* --exclude may give a key at any depth, or its whole path. The column takes that name, so the scan sees the match. */
static Status add_if_excluded(JsonColumns *columns, Scan *scan, JsonPath *path, Arena *scratch, Error *error) {
    const char *name = path->key;
    if (!is_excluded(scan->rules, name, scratch)) name = spell(columns, path, '_');
    if (!is_excluded(scan->rules, name, scratch)) name = spell(columns, path, '.');
    if (is_excluded(scan->rules, name, scratch)) TRY(add_column(columns, scan, path, NO_COLUMN, name, 0, error));
    return arena_status(scratch, error);
}

static Status add_nested(JsonColumns *columns, Scan *scan, JsonPath *path, Error *error) {
    size_t depth = 0;
    for (const JsonPath *above = path; above->is_in_array; above = above->parent) depth++;
    if (depth <= ARRAY_DEPTH_MAX)
        return add_column(columns, scan, path, path->parent->column, path->key ? path->key : "element", path->hash,
                          error);
    error_format(error, "an array's contents are nested deeper than the limit of %d", ARRAY_DEPTH_MAX);
    error_hint(error, "Keep the array as JSON text with --type NAME=string.");
    return SILT_LIMIT;
}

static void note_suffix(JsonColumns *columns, Scan *scan, const JsonPath *path) {
    Arena scratch = {0};
    const char *asked = path->is_in_array ? path->key : spell(columns, path, '_');
    if (scan->rules->options->column_names == NAMES_SNAKE) asked = name_snake(&scratch, asked);
    Bytes plain = text_trim(bytes_of(asked ? asked : ""));
    const char *given = scan_column(scan, path->column)->name;
    if (bytes_starts_with(bytes_of(given), plain) && given[plain.size] == '_' &&
        is_digit((uint8_t)given[plain.size + 1]))
        notes_add(scan->notes, (SiltNote){.file = scan->path},
                  "the key \"%s\" is the column \"%s\", since its own name was taken", spell(columns, path, '.'),
                  given);
    arena_free(&scratch);
}

static Status place_path(JsonColumns *columns, Scan *scan, JsonPath *path, Error *error) {
    path->is_placed = path->is_whole = true;
    if (path->key && scan->rules->options->exclude.count) {
        Arena scratch = {0};
        Status status = add_if_excluded(columns, scan, path, &scratch, error);
        arena_free(&scratch);
        if (status != SILT_OK || path->is_excluded) return status;
    }
    if (path->parent->is_whole) return SILT_OK;
    TRY(path->is_in_array ? add_nested(columns, scan, path, error)
                          : add_column(columns, scan, path, NO_COLUMN, spell(columns, path, '_'), path->hash, error));
    if (path->key && !path->is_excluded) note_suffix(columns, scan, path);
    return SILT_OK;
}

Status json_columns_add(JsonColumns *columns, Scan *scan, const JsonTree *tree, JsonWindow *window, Error *error) {
    for (size_t i = 1; i < json_tree_count(tree); i++) {
        JsonPath *path = json_tree_path(tree, i);
        /* Even an empty array needs a column for its elements. */
        const JsonPath *witness = path->key ? path : path->parent;
        if (!json_value_count(witness)) continue;
        Status status = path->is_placed ? SILT_OK : place_path(columns, scan, path, error);
        if (status != SILT_OK) {
            error->line = json_window_line(window, json_values(witness)->start);
            return status;
        }
        if (path->other_spelling && path->column != NO_COLUMN && !path->is_excluded)
            notes_add(scan->notes, (SiltNote){.file = scan->path}, "the keys \"%s\" and \"%s\" are read as one column",
                      path->key, path->other_spelling);
    }
    return SILT_OK;
}
