#include "column/schema.h"

#include <stdio.h>
#include <stdlib.h>

static const struct {
    const char *name;
    size_t width;
} kinds[] = {
    [TYPE_BOOLEAN] = {"boolean", 0},
    [TYPE_BYTE] = {"byte", 1},
    [TYPE_SHORT] = {"short", 2},
    [TYPE_INTEGER] = {"integer", 4},
    [TYPE_LONG] = {"long", 8},
    [TYPE_FLOAT] = {"float", 4},
    [TYPE_DOUBLE] = {"double", 8},
    [TYPE_DECIMAL] = {"decimal", 16},
    [TYPE_DATE] = {"date", 4},
    [TYPE_TIMESTAMP] = {"timestamp", 8},
    [TYPE_TIMESTAMP_NTZ] = {"timestamp_ntz", 8},
    [TYPE_STRING] = {"string", 0},
    [TYPE_BINARY] = {"binary", 0},
    [TYPE_STRUCT] = {"struct", 0},
    [TYPE_LIST] = {"array", 0},
    [TYPE_MAP] = {"map", 0},
};

size_t type_width(Type type) { return kinds[type.kind].width; }

const char *type_name(Type type, char out[TYPE_NAME_SIZE]) {
    if (type.kind == TYPE_DECIMAL)
        snprintf(out, TYPE_NAME_SIZE, "decimal(%u,%u)", type.precision, type.scale);
    else
        snprintf(out, TYPE_NAME_SIZE, "%s", kinds[type.kind].name);
    return out;
}

void field_describe_type(const Field *field, Buffer *out) {
    char name[TYPE_NAME_SIZE];
    buffer_append_text(out, type_name(field->type, name));
    for (size_t i = 0; i < field->children.count; i++) {
        buffer_append_byte(out, i ? ',' : '<');
        if (field->type.kind == TYPE_STRUCT) buffer_append_format(out, "%s:", field->children.fields[i].name);
        field_describe_type(&field->children.fields[i], out);
    }
    if (field->children.count) buffer_append_byte(out, '>');
}

static bool parse_decimal_type(Bytes name, Type *out) {
    char text[TYPE_NAME_SIZE], precision_digits[3], scale_digits[3];
    int used = 0;
    snprintf(text, sizeof text, "%.*s", BYTES_FORMAT(name));
    if (sscanf(text, "decimal ( %2[0-9] , %2[0-9] )%n", precision_digits, scale_digits, &used) != 2) return false;
    long precision = strtol(precision_digits, NULL, 10), scale = strtol(scale_digits, NULL, 10);
    *out = (Type){TYPE_DECIMAL, (uint8_t)precision, (uint8_t)scale};
    return (size_t)used == name.size && precision >= 1 && precision <= DECIMAL_DIGITS_MAX && scale <= precision;
}

bool type_parse(Bytes name, Type *out) {
    if (bytes_starts_with(name, BYTES("decimal"))) return parse_decimal_type(name, out);
    for (TypeKind kind = 0; kind < TYPE_STRUCT; kind++) {
        if (!bytes_equal(name, bytes_of(kinds[kind].name))) continue;
        *out = (Type){kind};
        return true;
    }
    return false;
}

const Field *schema_find(const Schema *schema, const char *name) {
    for (size_t i = 0; i < schema->count; i++)
        if (strcmp(schema->fields[i].name, name) == 0) return &schema->fields[i];
    return NULL;
}

Status schema_index(const Schema *schema, Map *out, Error *error) {
    for (size_t i = 0; i < schema->count; i++) TRY(map_put(out, bytes_of(schema->fields[i].name), i, error));
    return SILT_OK;
}

bool schema_equal(const Schema *a, const Schema *b) {
    if (a->count != b->count) return false;
    for (size_t i = 0; i < a->count; i++) {
        const Field *left = &a->fields[i], *right = &b->fields[i];
        if (strcmp(left->name, right->name) != 0 || !type_equal(left->type, right->type) ||
            left->required != right->required || !schema_equal(&left->children, &right->children))
            return false;
    }
    return true;
}

Status schema_copy(const Schema *schema, Arena *arena, Schema *out, Error *error) {
    Field *fields = arena_copy(arena, schema->fields, schema->count * sizeof(Field));
    if (!fields) return error_no_memory(error);
    *out = (Schema){fields, schema->count};
    for (size_t i = 0; i < out->count; i++) {
        fields[i].name = arena_string(arena, fields[i].name);
        if (fields[i].metadata) fields[i].metadata = arena_string(arena, fields[i].metadata);
        if (fields[i].children.count) TRY(schema_copy(&fields[i].children, arena, &fields[i].children, error));
    }
    return arena_status(arena, error);
}
