/* folders.h: the key=value folders on a file's path, as Hive and Spark write them. A zeroed Folders is empty. */
#pragma once

#include "base/buffer.h"
#include "column/spans.h"

typedef struct {
    Buffer text;
    Buffer items;
    size_t count;
} Folders;

/* Replaces the content. */
MUST_USE Status folders_read(Folders *folders, const char *path, Error *error);
const char *folders_key(const Folders *folders, size_t index);
/* One value. */
Spans folders_value(const Folders *folders, size_t index);
void folders_free(Folders *folders);
