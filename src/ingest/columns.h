/* columns.h: a table's columns at every depth, with the evidence that their types come from. It borrows the names that
 * it is given. A zeroed TableColumns may be freed. */
#pragma once

#include "base/map.h"
#include "source/reader.h"

typedef struct {
    const char *name; /* For ROLE_NANOS, unused. */
    ColumnRole role;
    Evidence evidence;
    size_t parent; /* An earlier column, or NO_COLUMN. For ROLE_NANOS, its timestamp column. */
    bool is_pinned;
    Type pinned_type;
    const char *key;     /* Made anew by table_columns_init. */
    ColumnOrigin origin; /* The first that it was given. */
} TableColumn;

typedef struct {
    Buffer items; /* TableColumn */
    Map by_key, by_origin;
    size_t placed_count; /* These keep their positions; later ones get theirs in a Shape. */
} TableColumns;

/* Starts from the columns that a ledger or a Shape holds. */
MUST_USE Status table_columns_init(TableColumns *table, const TableColumn *columns, size_t count, Arena *arena,
                                   Error *error);
void table_columns_free(TableColumns *table);

static inline TableColumn *table_column_at(const TableColumns *table, size_t index) {
    return &BUFFER_ITEMS(&table->items, TableColumn)[index];
}

/* NO_COLUMN if the table has none of that key. */
static inline size_t table_columns_find(const TableColumns *table, const char *key) {
    return map_get(&table->by_key, bytes_of(key));
}

/* Whether the heading was named without knowing the table: it gives one of the table's names to another origin, or one
 * of its origins another name. Such a heading must not be merged. */
bool table_columns_contradict(const TableColumns *table, const Heading *heading);

/* Adds the evidence of one column of a heading, whose parent has been merged before. Excluded ones are passed over. */
MUST_USE Status table_columns_merge(TableColumns *table, const Heading *heading, size_t column, Evidence evidence,
                                    Error *error);

/* For a nested type, only its kind. */
Type table_column_type(const TableColumn *column);
