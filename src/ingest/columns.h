/* columns.h: a table's columns, with the evidence that their types come from. A zeroed TableColumns is empty.
 * It borrows the names that it is given. */
#pragma once

#include "base/map.h"
#include "source/reader.h"

/* Ledgers store these: never renumber them. Columns that arrive together stand in this order. */
typedef enum { ROLE_OWN, ROLE_FOLDER, ROLE_FILE_PATH, ROLE_NANOS } ColumnRole;

typedef struct {
    const char *name; /* For ROLE_NANOS, that of its timestamp column. */
    ColumnRole role;
    Evidence evidence;
    bool is_pinned;
    Type pinned_type;
} TableColumn;

typedef struct {
    Buffer items; /* TableColumn */
    Map by_key;
    size_t placed_count; /* These keep their positions; later ones get theirs in table_columns_shape. */
} TableColumns;

/* The columns as a reader is asked for them, and as the table has them. */
typedef struct {
    Schema schema;
    size_t *nanos_columns; /* As in ReadRequest. */
    TableColumn *columns;  /* In their order, for the ledger. Some may have no field. */
    size_t column_count;
} Shape;

/* Starts from the columns that a ledger holds. */
MUST_USE Status table_columns_init(TableColumns *table, const TableColumn *columns, size_t count, Arena *arena,
                                   Error *error);
void table_columns_free(TableColumns *table);

/* NULL if the table has no such column. */
TableColumn *table_columns_find(const TableColumns *table, const char *key);
MUST_USE Status table_columns_merge(TableColumns *table, const HeadingColumn *column, Evidence evidence, Error *error);
/* Copies all that it needs into `arena`. */
MUST_USE Status table_columns_shape(const TableColumns *table, Arena *arena, Shape *out, Error *error);

Type table_column_type(const TableColumn *column);

/* Gives NULL if `shape` only adds columns to `schema`, so that files written with that still hold. Otherwise names a
 * column that differs. */
MUST_USE Status shape_compare(const Shape *shape, const Schema *schema, const char **out_differing, Error *error);
