/* places.h: what the SOURCE and the TABLE of a sync mean on this machine, at this moment. */
#pragma once

#include "source/finder.h"
#include "store/local.h"

typedef struct {
    const char *source_root; /* Absolute, with its links, so that it follows one that is pointed elsewhere. */
    FileSet files;           /* Without its store. */
    const char *table_root;
    LocalAudience audience;
    const char *source_from_table, *source_location; /* As in Mirror. */
} Places;

/* `source` is a folder, a file or a glob; a path that exists is never read as a glob. `table` is a path.
 * Fails if the source is absent, or lies within the table. */
MUST_USE Status places_find(const char *source, const char *table, Arena *arena, Places *out, Error *error);
/* Only what needs no table: source_root, files and source_location. */
MUST_USE Status places_find_source(const char *source, Arena *arena, Places *out, Error *error);
