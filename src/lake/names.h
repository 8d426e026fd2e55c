/* names.h: where the table that a user names is kept. */
#pragma once

#include "base/arena.h"

enum { LAKE_NAME_BYTES_MAX = 128 };

/* `table` is `name` or `schema.name` in the lake or, if it holds a '/', a path. A NULL `lake` is $SILT_LAKE, or else
 * the current folder. Nothing needs to exist. */
MUST_USE Status lake_locate_table(const char *lake, const char *table, Arena *arena, const char **out, Error *error);

/* SILT_UNSUPPORTED if `location` is a URL. */
MUST_USE Status lake_require_local(const char *location, Error *error);
