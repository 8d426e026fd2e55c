#include "source/glob.h"

#include <fnmatch.h>
#include <limits.h>
#include <string.h>

static const char *after_name(const char *path) {
    const char *end = strchrnul(path, '/');
    return end + (*end == '/');
}

static bool copy_name(const char *path, char out[PATH_MAX]) {
    size_t size = strcspn(path, "/");
    if (size >= PATH_MAX) return false;
    memcpy(out, path, size);
    out[size] = '\0';
    return true;
}

static bool first_names_match(const char *pattern, const char *path, bool ignore_case) {
    char pattern_name[PATH_MAX], name[PATH_MAX];
    return copy_name(pattern, pattern_name) && copy_name(path, name) &&
           fnmatch(pattern_name, name, ignore_case ? FNM_CASEFOLD : 0) == 0;
}

static bool starts_with_any_folders(const char *pattern) { return strncmp(pattern, "**", 2) == 0; }

bool glob_matches(const char *pattern, const char *path, bool ignore_case) {
    /* Only the latest ** ever needs to take more, which keeps the time from growing exponentially. */
    const char *retry_pattern = NULL, *retry_path = NULL;
    while (*path) {
        if (starts_with_any_folders(pattern)) {
            if (!pattern[2]) return true;
            retry_pattern = pattern += pattern[2] == '/' ? 3 : 1; /* **.csv means any *.csv at any depth. */
            retry_path = path;
        } else if (*pattern && first_names_match(pattern, path, ignore_case)) {
            pattern = after_name(pattern);
            path = after_name(path);
        } else if (retry_pattern) {
            pattern = retry_pattern;
            path = retry_path = after_name(retry_path);
        } else {
            return false;
        }
    }
    return !*pattern;
}

bool glob_reaches_into(const char *pattern, const char *folder) {
    for (; *folder && !starts_with_any_folders(pattern); pattern = after_name(pattern), folder = after_name(folder))
        if (!*pattern || !first_names_match(pattern, folder, false)) return false;
    return *pattern;
}
