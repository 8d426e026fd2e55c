/* heading.h: a file's columns under the names that a table gives them: its own, then those of its key=value folders. */
#pragma once

#include "source/rules.h"

#define FILE_PATH_COLUMN "__filepath__"
#define NO_COLUMN SIZE_MAX

typedef struct {
    const char *name;
    const char *key; /* From text_fold: files and tables match by it. */
    const Pin *pin;
    bool is_folder;
    size_t position;  /* Among the file's fields, or among its key=value folders. */
    size_t same_name; /* The column of the folder whose name this one had, or NO_COLUMN. */
} HeadingColumn;

typedef struct {
    HeadingColumn *columns; /* Excluded ones are not among them. */
    size_t count;
    bool *exclusion_matched; /* For each --exclude. */
} Heading;

/* `names` are as written: the file's `own_count`, then the folders' keys. The heading is in `arena`. */
MUST_USE Status heading_make(const ReadRules *rules, const char *const *names, size_t own_count, size_t folder_count,
                             Arena *arena, Heading *out, Error *error);
