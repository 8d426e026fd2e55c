#include "engine/places.h"

#include "lake/names.h"
#include "store/local_path.h"

static const char *start_of(const char *text, const char *end, Arena *arena) {
    return arena_text(arena, (Bytes){(const uint8_t *)text, (size_t)(end - text)});
}

/* The first name in `source` that has a wildcard and is not there as it is written; NULL if there is none. */
static Status find_glob(const char *source, Arena *arena, const char **out, Error *error) {
    *out = NULL;
    for (const char *name = source; *name;) {
        const char *end = strchrnul(name, '/');
        if (name + strcspn(name, "*?[") < end) {
            const char *path = start_of(source, end, arena);
            if (!path) return error_no_memory(error);
            PathKind kind;
            TRY(local_path_kind(path, &kind, error));
            if (kind == PATH_ABSENT) {
                *out = name;
                break;
            }
        }
        name = end + (*end == '/');
    }
    return SILT_OK;
}

/* Parts the source into the folder that it is in and, unless all of that is meant, a file or a glob. */
static Status split_source(const char *source, Arena *arena, const char **out_folder, FileSet *out, Error *error) {
    const char *glob;
    TRY(find_glob(source, arena, &glob, error));
    const char *literal = glob ? start_of(source, glob, arena) : source;
    if (!literal) return error_no_memory(error);
    PathKind kind;
    TRY(local_path_kind(literal[0] ? literal : ".", &kind, error));
    if (kind == PATH_ABSENT) {
        error_format(error, "the source \"%s\" does not exist", literal);
        error_hint(error, "Check the path, and that its disk or share is mounted.");
        return SILT_NOT_FOUND;
    }
    if (kind == PATH_SPECIAL) {
        error_format(error, "the source \"%s\" is neither a folder nor a regular file", source);
        error_hint(error, "Save what a pipe gives to a file first.");
        return SILT_UNSUPPORTED;
    }
    *out_folder = literal;
    if (glob) out->glob = arena_format(arena, "%s%s", glob, glob[strlen(glob) - 1] == '/' ? "**" : "");
    if (kind == PATH_FILE) {
        const char *slash = strrchr(source, '/');
        out->file = slash ? slash + 1 : source;
        *out_folder = start_of(source, out->file, arena);
    }
    return arena_status(arena, error);
}

/* "/./" marks where a glob begins. Else a file "a[1].csv", once deleted, would pass for the glob of that spelling. */
static const char *name_source(const char *folder, const FileSet *files, Arena *arena) {
    if (!folder || (!files->file && !files->glob)) return folder;
    const char *stem = strcmp(folder, "/") == 0 ? "" : folder;
    return files->file ? arena_format(arena, "%s/%s", stem, files->file)
                       : arena_format(arena, "%s/./%s", stem, files->glob);
}

static Status check_table(const char *table, const char *table_folder, const char *source_path, Error *error) {
    PathKind kind;
    TRY(local_path_kind(table_folder, &kind, error));
    if (kind != PATH_ABSENT && kind != PATH_FOLDER) {
        error_format(error, "the table \"%s\" is a file, not a folder", table);
        error_hint(error, "The source comes first, then the table.");
        return SILT_REFUSED;
    }
    const char *within = local_path_within(table_folder, source_path);
    if (!within) return SILT_OK;
    error_format(error, "the table \"%s\" %s", table, within[0] ? "contains the source" : "is the source's own folder");
    error_hint(error, "Give the table a folder of its own.");
    return SILT_REFUSED;
}

Status places_find_source(const char *source, Arena *arena, Places *out, Error *error) {
    *out = (Places){0};
    if (!source[0]) return error_set(error, SILT_USAGE, "the source is empty text");
    TRY(lake_require_local(source, error));
    const char *folder = NULL;
    TRY(split_source(source, arena, &folder, &out->files, error));
    TRY(local_path_absolute(folder, arena, &out->source_root, error));
    out->source_location = name_source(out->source_root, &out->files, arena);
    return arena_status(arena, error);
}

Status places_find(const char *source, const char *table, Arena *arena, Places *out, Error *error) {
    TRY(places_find_source(source, arena, out, error));
    const char *real_folder, *original;
    TRY(local_path_real(out->source_root, arena, &real_folder, error));
    TRY(local_path_real(table, arena, &out->table_root, error));
    TRY(check_table(table, out->table_root, real_folder, error));
    out->files.left_out = local_path_within(real_folder, out->table_root);

    TRY(local_path_real(out->files.file ? source : real_folder, arena, &original, error));
    TRY(local_path_audience(original, out->table_root, &out->audience, error));
    out->source_from_table = name_source(local_path_between(out->table_root, real_folder, arena), &out->files, arena);
    return arena_status(arena, error);
}
