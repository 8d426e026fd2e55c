/* assemble.h: the levels and values of leaves put together as columns. */
#pragma once

#include "parquet/chunk_reader.h"

/* A wanted field, and where its rows come from. */
typedef struct Target {
    Column *column;
    const Node *node;        /* NULL if the file lacks it. */
    ChunkReader *reader;     /* Of any leaf at or under the node. */
    struct Target *children; /* One for each of the column's. */
} Target;

/* Completes a top-level column whose readers have each just read `row_count` rows. */
MUST_USE Status assemble_column(const Target *target, size_t row_count, Buffer *scratch, Error *error);
