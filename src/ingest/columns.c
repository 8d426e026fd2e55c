#include "ingest/columns.h"

#include "base/text.h"

#define NANOS_SUFFIX "__ns"

static size_t column_count(const TableColumns *table) { return BUFFER_COUNT(&table->items, TableColumn); }

static Status add_column(TableColumns *table, TableColumn column, const char *key, Error *error) {
    if (column.role != ROLE_NANOS) TRY(map_put(&table->by_key, bytes_of(key), column_count(table), error));
    BUFFER_PUSH(&table->items, column);
    return buffer_status(&table->items, error);
}

Status table_columns_init(TableColumns *table, const TableColumn *columns, size_t count, Arena *arena, Error *error) {
    *table = (TableColumns){.placed_count = count};
    for (size_t i = 0; i < count; i++) {
        const char *key = text_fold(arena, columns[i].name);
        TRY(arena_status(arena, error));
        TRY(add_column(table, columns[i], key, error));
    }
    return count ? SILT_OK
                 : add_column(table, (TableColumn){FILE_PATH_COLUMN, ROLE_FILE_PATH, {SEEN_COLUMN | SEEN_TEXT}},
                              FILE_PATH_COLUMN, error);
}

void table_columns_free(TableColumns *table) {
    buffer_free(&table->items);
    map_free(&table->by_key);
}

TableColumn *table_columns_find(const TableColumns *table, const char *key) {
    size_t index = map_get(&table->by_key, bytes_of(key));
    return index == MAP_ABSENT ? NULL : &BUFFER_ITEMS(&table->items, TableColumn)[index];
}

Status table_columns_merge(TableColumns *table, const HeadingColumn *column, Evidence evidence, Error *error) {
    TableColumn *known = table_columns_find(table, column->key);
    if (known) {
        known->evidence = evidence_merge(known->evidence, evidence);
        return SILT_OK;
    }
    TableColumn fresh = {column->name, column->is_folder ? ROLE_FOLDER : ROLE_OWN, evidence, column->pin != NULL};
    if (column->pin) fresh.pinned_type = column->pin->type;
    return add_column(table, fresh, column->key, error);
}

Type table_column_type(const TableColumn *column) {
    if (column->role == ROLE_NANOS) return (Type){TYPE_INTEGER};
    return column->is_pinned ? column->pinned_type : evidence_type(column->evidence);
}

static bool needs_nanos(const TableColumn *column) {
    return column->evidence.seen & SEEN_NANOS && table_column_type(column).kind == TYPE_TIMESTAMP;
}

typedef struct {
    const TableColumns *table;
    Arena *arena;
    Shape *shape;
    size_t *field_of; /* For each of the table's columns. */
    bool *has_nanos;  /* The same: its ROLE_NANOS column has a place. */
} Shaping;

static const char *nanos_name(const Shaping *shaping, const char *owner) {
    const char *name = arena_format(shaping->arena, "%s" NANOS_SUFFIX, owner), *key;
    for (size_t suffix = 2; name && (key = text_fold(shaping->arena, name)) && table_columns_find(shaping->table, key);
         suffix++)
        name = arena_format(shaping->arena, "%s" NANOS_SUFFIX "_%zu", owner, suffix);
    return name;
}

static void place_nanos(Shaping *shaping, size_t owner_index) {
    const TableColumn *owner = &BUFFER_ITEMS(&shaping->table->items, TableColumn)[owner_index];
    Shape *shape = shaping->shape;
    if (!needs_nanos(owner) || shaping->has_nanos[owner_index]) return;
    shaping->has_nanos[owner_index] = true;
    shape->columns[shape->column_count++] = (TableColumn){arena_string(shaping->arena, owner->name), ROLE_NANOS};
    shape->nanos_columns[shaping->field_of[owner_index]] = shape->schema.count;
    shape->schema.fields[shape->schema.count++] = (Field){nanos_name(shaping, owner->name), {TYPE_INTEGER}};
}

static void place_column(Shaping *shaping, size_t index) {
    TableColumn column = BUFFER_ITEMS(&shaping->table->items, TableColumn)[index];
    Shape *shape = shaping->shape;
    if (column.role == ROLE_NANOS) {
        const char *key = text_fold(shaping->arena, column.name);
        size_t owner = key ? map_get(&shaping->table->by_key, bytes_of(key)) : MAP_ABSENT;
        if (owner < index) place_nanos(shaping, owner);
        return;
    }
    column.name = arena_string(shaping->arena, column.name);
    /* A column that is text stays text, though 0.5 after +1 would make a number of both. */
    if (evidence_family(column.evidence) != FAMILY_NONE && evidence_type(column.evidence).kind == TYPE_STRING)
        column.evidence.seen |= SEEN_TEXT;
    shape->columns[shape->column_count++] = column;
    if (!(column.evidence.seen & SEEN_COLUMN)) return;
    shaping->field_of[index] = shape->schema.count;
    shape->schema.fields[shape->schema.count++] = (Field){column.name, table_column_type(&column)};
}

Status table_columns_shape(const TableColumns *table, Arena *arena, Shape *out, Error *error) {
    const TableColumn *columns = BUFFER_ITEMS(&table->items, TableColumn);
    size_t count = column_count(table), room = 2 * count;
    *out = (Shape){
        {ARENA_ARRAY(arena, Field, room)}, ARENA_ARRAY(arena, size_t, room), ARENA_ARRAY(arena, TableColumn, room)};
    Shaping shaping = {table, arena, out, ARENA_ARRAY(arena, size_t, count), ARENA_ARRAY(arena, bool, count)};
    TRY(arena_status(arena, error));
    for (size_t i = 0; i < room; i++) out->nanos_columns[i] = NO_COLUMN;
    for (size_t i = 0; i < table->placed_count; i++) place_column(&shaping, i);
    for (size_t i = 0; i < table->placed_count; i++) place_nanos(&shaping, i);
    for (ColumnRole role = ROLE_OWN; role < ROLE_NANOS; role++) {
        for (size_t i = table->placed_count; i < count; i++) {
            if (columns[i].role != role) continue;
            place_column(&shaping, i);
            place_nanos(&shaping, i);
        }
    }
    return arena_status(arena, error);
}

static const char *find_differing(const Shape *shape, const Schema *schema, const Map *old_fields) {
    size_t shared_count = 0;
    for (size_t i = 0; i < shape->schema.count; i++) {
        const Field *field = &shape->schema.fields[i];
        size_t old = map_get(old_fields, bytes_of(field->name)), nanos = shape->nanos_columns[i];
        if (old == MAP_ABSENT) continue;
        shared_count++;
        if (!type_equal(field->type, schema->fields[old].type)) return field->name;
        if (nanos != NO_COLUMN && map_get(old_fields, bytes_of(shape->schema.fields[nanos].name)) == MAP_ABSENT)
            return field->name;
    }
    for (size_t i = 0; shared_count < schema->count && i < schema->count; i++)
        if (!schema_find(&shape->schema, schema->fields[i].name)) return schema->fields[i].name;
    return NULL;
}

Status shape_compare(const Shape *shape, const Schema *schema, const char **out_differing, Error *error) {
    Map old_fields = {0};
    Status status = schema_index(schema, &old_fields, error);
    if (status == SILT_OK) *out_differing = find_differing(shape, schema, &old_fields);
    map_free(&old_fields);
    return status;
}
