/* binding.h: which wanted column each of a file's columns fills. A zeroed Bindings, given its first two members, is
 * empty. It remembers every header that it has seen, since a folder's files mostly share one. */
#pragma once

#include "base/map.h"
#include "source/reader.h"

typedef struct {
    Heading heading;
    size_t *targets; /* For each column of the heading: a field of the request, or NO_COLUMN. */
    bool *is_filled; /* For each field of the request. */
    bool has_pins;
} Binding;

typedef struct {
    const ReadRequest *request;
    Arena *arena;
    Map fields_by_key, by_names;
    Buffer known; /* Binding * */
} Bindings;

/* `names` has a NUL after each: the file's own, then those of its last `folder_count` folders. */
MUST_USE Status bindings_get(Bindings *bindings, Buffer *names, size_t folder_count, const Binding **out, Error *error);
void bindings_free(Bindings *bindings);
