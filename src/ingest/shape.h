/* shape.h: the schema that a table's columns give, in the three forms that are needed of it. */
#pragma once

#include "ingest/columns.h"

typedef struct {
    Schema schema;        /* For the table. */
    WantedColumn *wanted; /* For a reader. */
    size_t wanted_count;
    TableColumn *columns; /* For the ledger, in their order. Some may have no field. */
    size_t column_count;
    HeadingColumn *known; /* For a reader too: the names of those that have an origin. */
    size_t known_count;
} Shape;

/* All of it is in `arena`. */
MUST_USE Status shape_make(const TableColumns *table, Arena *arena, const Shape **out, Error *error);

/* Gives NULL if `shape` only adds top-level columns to `old`, so that files written in that still hold. Otherwise names
 * a column that differs. */
MUST_USE Status shape_compare(const Shape *shape, const Shape *old, const char **out_differing, Error *error);
