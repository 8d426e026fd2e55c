#include "ingest/columns.h"

static_assert(NO_COLUMN == MAP_ABSENT, "table_columns_find passes on what the map says");

static Status add_column(TableColumns *table, TableColumn column, Error *error) {
    if (column.role != ROLE_NANOS)
        TRY(map_put(&table->by_key, bytes_of(column.key), BUFFER_COUNT(&table->items, TableColumn), error));
    BUFFER_PUSH(&table->items, column);
    return buffer_status(&table->items, error);
}

/* Borrows `origin`. */
static Status adopt_origin(TableColumns *table, size_t index, const ColumnOrigin *origin, Error *error) {
    if (!origin->exact) return SILT_OK;
    table_column_at(table, index)->origin = *origin;
    return map_put(&table->by_origin, origin_key(origin), index, error);
}

Status table_columns_init(TableColumns *table, const TableColumn *columns, size_t count, Arena *arena, Error *error) {
    *table = (TableColumns){.placed_count = count};
    for (size_t i = 0; i < count; i++) {
        TableColumn column = columns[i];
        column.key = heading_key(arena, column.parent == NO_COLUMN ? NULL : table_column_at(table, column.parent)->key,
                                 column.name);
        if (!column.key) return error_no_memory(error);
        TRY(add_column(table, column, error));
        TRY(adopt_origin(table, i, &columns[i].origin, error));
    }
    TableColumn path = {
        FILE_PATH_COLUMN, ROLE_FILE_PATH, {SEEN_COLUMN | SEEN_TEXT}, NO_COLUMN, .key = FILE_PATH_COLUMN};
    return count ? SILT_OK : add_column(table, path, error);
}

void table_columns_free(TableColumns *table) {
    buffer_free(&table->items);
    map_free(&table->by_key);
    map_free(&table->by_origin);
}

bool table_columns_contradict(const TableColumns *table, const Heading *heading) {
    for (const HeadingColumn *named = heading->columns; named < heading->columns + heading->count; named++) {
        if (!named->origin.exact || named->is_excluded) continue;
        size_t by_key = table_columns_find(table, named->key),
               by_origin = map_get(&table->by_origin, origin_key(&named->origin));
        if (by_origin != NO_COLUMN && by_origin != by_key) return true;
        if (by_key != NO_COLUMN && origins_clash(table_column_at(table, by_key)->origin, named->origin)) return true;
    }
    return false;
}

Status table_columns_merge(TableColumns *table, const Heading *heading, size_t column, Evidence evidence,
                           Error *error) {
    const HeadingColumn *named = &heading->columns[column];
    if (named->is_excluded) return SILT_OK;
    size_t known = table_columns_find(table, named->key);
    if (known != NO_COLUMN) {
        table_column_at(table, known)->evidence = evidence_merge(table_column_at(table, known)->evidence, evidence);
        return table_column_at(table, known)->origin.exact ? SILT_OK
                                                           : adopt_origin(table, known, &named->origin, error);
    }
    size_t parent =
        named->parent == NO_COLUMN ? NO_COLUMN : table_columns_find(table, heading->columns[named->parent].key);
    TableColumn fresh = {named->name, named->role, evidence, parent, named->pin != NULL, .key = named->key};
    if (named->pin) fresh.pinned_type = named->pin->type;
    TRY(add_column(table, fresh, error));
    return adopt_origin(table, BUFFER_COUNT(&table->items, TableColumn) - 1, &named->origin, error);
}

Type table_column_type(const TableColumn *column) {
    if (column->role == ROLE_NANOS) return (Type){TYPE_INTEGER};
    return column->is_pinned ? column->pinned_type : evidence_type(column->evidence);
}
