/* kind.h: what a file's name says that it holds. */
#pragma once

#include "source/options.h"

typedef enum { PACKING_NONE, PACKING_GZIP } Packing;

typedef struct {
    Format format; /* FORMAT_BY_NAME if it is none that silt reads. */
    Packing packing;
} FileKind;

FileKind file_kind(const char *path, const ReadOptions *options);
