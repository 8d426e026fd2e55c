#include "parquet/shred.h"

/* The entries that reach one depth. Those with the highest definition level so far have a slot there. */
typedef struct {
    uint32_t *definitions, *repetitions, *slots;
    size_t count;
} Entries;

typedef struct {
    ChunkWriter *writers;
    ShredScratch *scratch;
    Error *error;
} Shredder;

static Status make_entries(const Shredder *shredder, size_t depth, size_t capacity, Entries *out) {
    Buffer *buffer = &shredder->scratch->entries[depth];
    if (!buffer_resize(buffer, 3 * capacity * sizeof(uint32_t))) return error_no_memory(shredder->error);
    uint32_t *numbers = BUFFER_ITEMS(buffer, uint32_t);
    *out = (Entries){numbers, numbers + capacity, numbers + 2 * capacity};
    return SILT_OK;
}

static void add_entry(Entries *entries, uint32_t definition, uint32_t repetition, uint32_t slot) {
    entries->definitions[entries->count] = definition;
    entries->repetitions[entries->count] = repetition;
    entries->slots[entries->count++] = slot;
}

static size_t count_items(const Node *node, const Column *column, const Entries *entries) {
    const int32_t *offsets = column_offsets(column);
    uint32_t reached = node->definition - !node->field->required;
    size_t count = 0;
    for (size_t i = 0; i < entries->count; i++)
        if (entries->definitions[i] == reached)
            count += (size_t)(offsets[entries->slots[i] + 1] - offsets[entries->slots[i]]);
    return count;
}

/* Takes the entries through the node: one that is not null goes up a level, and a list's gives way to its items. */
static Status descend(const Shredder *shredder, const Node *node, const Column *column, const Entries *entries,
                      size_t depth, Entries *out) {
    bool has_items = column->type.kind == TYPE_LIST || column->type.kind == TYPE_MAP;
    uint32_t reached = node->definition - !node->field->required;
    TRY(make_entries(shredder, depth, entries->count + (has_items ? count_items(node, column, entries) : 0), out));
    for (size_t i = 0; i < entries->count; i++) {
        uint32_t definition = entries->definitions[i], repetition = entries->repetitions[i], slot = entries->slots[i];
        if (definition < reached || column_is_null(column, slot)) {
            if (definition == node->definition)
                return chunk_writer_refuse_null(&shredder->writers[node->first_leaf], shredder->error);
            add_entry(out, definition, repetition, 0);
        } else if (!has_items || column_offsets(column)[slot] == column_offsets(column)[slot + 1]) {
            add_entry(out, node->definition, repetition, slot);
        } else {
            const int32_t *offsets = column_offsets(column) + slot;
            for (int32_t item = offsets[0]; item < offsets[1]; item++, repetition = node->repetition + 1U)
                add_entry(out, node->definition + 1U, repetition, (uint32_t)item);
        }
    }
    return SILT_OK;
}

static Status shred(const Shredder *shredder, const Node *node, const Column *column, const Entries *above,
                    size_t depth) {
    Entries entries;
    TRY(descend(shredder, node, column, above, depth, &entries));
    for (size_t i = 0; i < column->child_count; i++)
        TRY(shred(shredder, &node->children[i], &column->children[i], &entries, depth + 1));
    if (column->child_count) return SILT_OK;

    LeafEntries leaf = {column, entries.count, entries.definitions, entries.repetitions, 0, entries.slots};
    for (size_t i = 0; i < entries.count; i++) {
        entries.slots[leaf.value_count] = entries.slots[i];
        leaf.value_count += entries.definitions[i] == node->definition;
    }
    return chunk_writer_append_entries(&shredder->writers[node->first_leaf], &leaf, &shredder->scratch->chunk,
                                       shredder->error);
}

Status shred_rows(const Node *node, const Column *column, size_t start, size_t count, ChunkWriter *writers,
                  ShredScratch *scratch, Error *error) {
    if (!type_is_nested(column->type))
        return chunk_writer_append_rows(&writers[node->first_leaf], column, start, count, &scratch->chunk, error);
    Shredder shredder = {writers, scratch, error};
    Entries rows;
    TRY(make_entries(&shredder, 0, count, &rows));
    for (size_t i = 0; i < count; i++) add_entry(&rows, 0, 0, (uint32_t)(start + i));
    return shred(&shredder, node, column, &rows, 1);
}

void shred_scratch_free(ShredScratch *scratch) {
    chunk_scratch_free(&scratch->chunk);
    for (size_t i = 0; i < COUNT_OF(scratch->entries); i++) buffer_free(&scratch->entries[i]);
}
