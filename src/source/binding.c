#include "source/binding.h"

#include "base/text.h"

static Status index_fields(Bindings *bindings, Error *error) {
    const Schema *schema = bindings->request->schema;
    for (size_t i = bindings->fields_by_key.count; i < schema->count; i++) {
        const char *key = text_fold(bindings->arena, schema->fields[i].name);
        TRY(arena_status(bindings->arena, error));
        TRY(map_put(&bindings->fields_by_key, bytes_of(key), i, error));
    }
    return SILT_OK;
}

static Status bind_names(Bindings *bindings, Bytes names, size_t folder_count, Binding *binding, Error *error) {
    const ReadRequest *request = bindings->request;
    size_t count = 0;
    for (size_t i = 0; i < names.size; i++) count += !names.data[i];
    const char **list = ARENA_ARRAY(bindings->arena, const char *, count), *name = (const char *)names.data;
    binding->targets = ARENA_ARRAY(bindings->arena, size_t, count);
    binding->is_filled = ARENA_ARRAY(bindings->arena, bool, request->schema->count);
    TRY(arena_status(bindings->arena, error));
    for (size_t i = 0; i < count; i++, name += strlen(name) + 1) list[i] = name;
    TRY(heading_make(request->rules, list, count - folder_count, folder_count, bindings->arena, &binding->heading,
                     error));

    TRY(index_fields(bindings, error));
    for (size_t i = 0; i < binding->heading.count; i++) {
        const HeadingColumn *column = &binding->heading.columns[i];
        size_t target = map_get(&bindings->fields_by_key, bytes_of(column->key));
        binding->has_pins |= column->pin && column->pin->type.kind != TYPE_STRING;
        binding->targets[i] = target == MAP_ABSENT ? NO_COLUMN : target;
        if (target == MAP_ABSENT) continue;
        binding->is_filled[target] = true;
        if (request->nanos_columns[target] != NO_COLUMN) binding->is_filled[request->nanos_columns[target]] = true;
    }
    return SILT_OK;
}

Status bindings_get(Bindings *bindings, Buffer *names, size_t folder_count, const Binding **out, Error *error) {
    size_t names_size = names->size;
    BUFFER_PUSH(names, folder_count);
    TRY(buffer_status(names, error));
    size_t index = map_get(&bindings->by_names, buffer_bytes(names));
    if (index == MAP_ABSENT) {
        Binding *binding = ARENA_NEW(bindings->arena, Binding);
        Bytes key = {arena_copy(bindings->arena, names->data, names->size), names->size};
        TRY(arena_status(bindings->arena, error));
        TRY(bind_names(bindings, (Bytes){key.data, names_size}, folder_count, binding, error));
        index = BUFFER_COUNT(&bindings->known, Binding *);
        BUFFER_PUSH(&bindings->known, binding);
        TRY(buffer_status(&bindings->known, error));
        TRY(map_put(&bindings->by_names, key, index, error));
    }
    *out = BUFFER_ITEMS(&bindings->known, Binding *)[index];
    return SILT_OK;
}

void bindings_free(Bindings *bindings) {
    map_free(&bindings->fields_by_key);
    map_free(&bindings->by_names);
    buffer_free(&bindings->known);
}
