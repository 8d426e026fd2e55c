#include "source/finder.h"

#include "base/text.h"
#include "source/glob.h"
#include "source/kind.h"

static const char *last_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static bool is_hidden(const char *name, bool is_folder) {
    if (name[0] == '_') return !is_folder || !strchr(name, '='); /* Spark's rule: _day=1 is a partition. */
    if (name[0] == '.' || strncmp(name, "~$", 2) == 0) return true;
    if (is_folder) return strcmp(name, "lost+found") == 0; /* At the top of a volume, and closed to all but root. */
    const char *extension = strrchr(name, '.');
    return extension && text_is_word(bytes_of(extension), ".crc");
}

/* A glob with no '/' is for names at any depth. */
static bool matches_any(const TextList *globs, const char *path) {
    for (size_t i = 0; i < globs->count; i++)
        if (glob_matches(globs->items[i], strchr(globs->items[i], '/') ? path : last_name(path), true)) return true;
    return false;
}

bool file_set_covers(const FileSet *set, const ReadOptions *options, const char *path, bool is_folder) {
    if (set->file) return !is_folder && strcmp(path, set->file) == 0;
    if (is_hidden(last_name(path), is_folder) || matches_any(&options->ignore, path)) return false;
    if (!is_folder)
        return (!set->glob || glob_matches(set->glob, path, false)) &&
               (!options->only.count || matches_any(&options->only, path));
    if (set->left_out && strcmp(path, set->left_out) == 0) return false;
    return !options->no_subfolders && (!set->glob || glob_reaches_into(set->glob, path));
}

typedef struct {
    const FileSet *set;
    const ReadOptions *options;
} Search;

static bool search_wants(void *context, const char *path, bool is_folder) {
    const Search *search = context;
    return file_set_covers(search->set, search->options, path, is_folder);
}

static Status find_one_file(const FileSet *set, const ReadOptions *options, Arena *arena, FoundFiles *out,
                            Error *error) {
    if (!file_kind_is_known(file_kind(set->file, options))) {
        error_format(error, "its extension names no format that silt reads");
        error_hint(error, "Say what it holds with --format.");
        error_in_file(error, set->file);
        return SILT_UNSUPPORTED;
    }
    *out = (FoundFiles){ARENA_NEW(arena, StoreObject), 1};
    TRY(arena_status(arena, error));
    return store_stat(set->store, set->file, arena, out->files, error);
}

Status file_set_find(const FileSet *set, Job *job, const ReadOptions *options, Arena *arena, FoundFiles *out,
                     Error *error) {
    *out = (FoundFiles){0};
    if (set->file) return find_one_file(set, options, arena, out, error);
    Search search = {set, options};
    StoreListing listing = {.folder = "", .recursive = true, .wants = search_wants, .context = &search};
    size_t listed_count;
    TRY(store_list_all(set->store, job, &listing, arena, &out->files, &listed_count, error));
    for (size_t i = 0; i < listed_count; i++) {
        StoreObject file = out->files[i];
        FileKind kind = file_kind(file.path, options);
        if (options->only_sheet && kind.format != FORMAT_XLSX && kind.format != FORMAT_XLS) continue;
        if (file_kind_is_known(kind))
            out->files[out->count++] = file;
        else if (file.size && !out->unknown_count++)
            out->first_unknown = file.path;
    }
    return SILT_OK;
}
