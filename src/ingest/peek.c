#include "ingest/peek.h"

#include <math.h>

#include "base/json_writer.h"
#include "column/format.h"
#include "ingest/pass.h"
#include "store/memory.h"

struct Peek {
    uint64_t row_count_max;
    Arena *arena;
    SiltValue *values;
    size_t row_count, rows_wanted;
    Reader *reader;
    Batch batch;
    Notes repeated_notes; /* The pass has them already. */
    Buffer text, json;
};

static bool is_number(const Column *column, size_t row) {
    TypeKind kind = column->type.kind;
    if (kind == TYPE_FLOAT || kind == TYPE_DOUBLE) return isfinite(column_real(column, row));
    return kind == TYPE_BYTE || kind == TYPE_SHORT || kind == TYPE_INTEGER || kind == TYPE_LONG || kind == TYPE_DECIMAL;
}

static void write_json(JsonWriter *json, const char *key, const Field *field, const Column *column, size_t row,
                       Buffer *scratch);

static void write_children(JsonWriter *json, const Field *field, const Column *column, size_t row, Buffer *scratch) {
    for (size_t i = 0; i < column->child_count; i++) {
        const Field *child = &field->children.fields[i];
        write_json(json, column->type.kind == TYPE_STRUCT ? child->name : NULL, child, &column->children[i], row,
                   scratch);
    }
}

/* A map is a list of pairs, since its keys need not be text. */
static void write_json(JsonWriter *json, const char *key, const Field *field, const Column *column, size_t row,
                       Buffer *scratch) {
    TypeKind kind = column->type.kind;
    if (column_is_null(column, row)) {
        json_write_raw(json, key, BYTES("null"));
    } else if (kind == TYPE_STRUCT) {
        json_begin_object(json, key);
        write_children(json, field, column, row, scratch);
        json_end_object(json);
    } else if (type_is_nested(column->type)) {
        json_begin_array(json, key);
        for (int32_t entry = column_offsets(column)[row]; entry < column_offsets(column)[row + 1]; entry++) {
            if (kind == TYPE_MAP) json_begin_array(json, NULL);
            write_children(json, field, column, (size_t)entry, scratch);
            if (kind == TYPE_MAP) json_end_array(json);
        }
        json_end_array(json);
    } else {
        scratch->size = 0;
        format_value(column, row, scratch);
        if (kind == TYPE_TIMESTAMP) buffer_append_byte(scratch, 'Z');
        if (kind == TYPE_BOOLEAN || is_number(column, row))
            json_write_raw(json, key, buffer_bytes(scratch));
        else
            json_write_bytes(json, key, buffer_bytes(scratch));
    }
}

static const char *copy_with_nuls_shown(Bytes text, Buffer *scratch, Arena *arena) {
    scratch->size = 0;
    for (size_t i = 0; i < text.size; i++)
        buffer_append_bytes(scratch, text.data[i] ? (Bytes){text.data + i, 1} : BYTES("\\x00"));
    return arena_string(arena, buffer_text(scratch));
}

static SiltValue take_value(Peek *peek, const Field *field, const Column *column, size_t row) {
    peek->json.size = 0;
    write_json(&(JsonWriter){&peek->json}, NULL, field, column, row, &peek->text);
    SiltValue value = {.json = arena_string(peek->arena, buffer_text(&peek->json))};
    if (column_is_null(column, row)) return value;
    /* Of a value that is not nested, write_json has left the text. */
    value.text = type_is_nested(column->type)
                     ? value.json
                     : copy_with_nuls_shown(buffer_bytes(&peek->text), &peek->json, peek->arena);
    value.is_number = is_number(column, row);
    return value;
}

/* Those in which the pass read it, and which it found right for the whole file. */
static const Notation *const *settled_notations(const SplitResult *result, Arena *arena) {
    const Notation **sections = ARENA_ARRAY(arena, const Notation *, result->section_count);
    for (size_t i = 0; sections && i < result->section_count; i++) {
        const Section *section = &result->sections[i];
        Notation *notations = ARENA_ARRAY(arena, Notation, section->heading->count);
        for (size_t k = 0; notations && k < section->heading->count; k++)
            notations[k] = section->observations[k].notation;
        sections[i] = notations;
    }
    return sections;
}

static Status read_piece(Peek *peek, Pass *pass, const Piece *piece, Error *error) {
    const Schema *schema = &pass->shape->schema;
    Split *split = arena_copy(&pass->arena, &piece->split, sizeof piece->split);
    SplitResult *result = ARENA_NEW(&pass->arena, SplitResult);
    const Notation *const *notations = settled_notations(&piece->result, &pass->arena);
    TRY(arena_status(&pass->arena, error));
    if (!split->notations) split->notations = notations;
    TRY(reader_begin(peek->reader, split, result, error));
    do {
        TRY(reader_next(peek->reader, &peek->batch, error));
        for (size_t row = 0; row < peek->batch.row_count && peek->row_count < peek->rows_wanted; row++) {
            SiltValue *values = &peek->values[peek->row_count++ * schema->count];
            for (size_t i = 0; i < schema->count; i++)
                values[i] = take_value(peek, &schema->fields[i], &peek->batch.columns[i], row);
        }
    } while (peek->batch.row_count && peek->row_count < peek->rows_wanted);
    return SILT_OK;
}

static Status peek_steps(Peek *peek, Pass *pass, const ReadRequest *request, Error *error) {
    peek->rows_wanted = MIN(peek->row_count_max, plan_row_count(&pass->plan));
    peek->values = ARENA_ARRAY(peek->arena, SiltValue, peek->rows_wanted * pass->shape->schema.count);
    if (!peek->values) return error_no_memory(error);
    TRY(batch_init(&peek->batch, &pass->shape->schema, error));
    TRY(reader_open(pass->job, pass->mirror->source.store, request, &pass->arena, &peek->repeated_notes, &peek->reader,
                    error));
    for (FilePlan *file = NULL; (file = plan_next_load(&pass->plan, file));) {
        for (size_t i = 0; i < file->piece_count && peek->row_count < peek->rows_wanted; i++) {
            Status status = read_piece(peek, pass, &file->pieces[i], error);
            if (status == SILT_OK) continue;
            error_in_file(error, file->now.path);
            return status;
        }
    }
    TRY(buffer_status(&peek->text, error));
    TRY(buffer_status(&peek->json, error));
    return arena_status(peek->arena, error);
}

Status pass_peek(Pass *pass, Error *error) {
    if (!plan_next_load(&pass->plan, NULL)) return SILT_OK;
    Peek *peek = pass->mirror->peek;
    ReadRequest request = {pass->rules, pass->shape->wanted, pass->shape->wanted_count, pass->shape->known,
                           pass->shape->known_count};
    Status status = peek_steps(peek, pass, &request, error);
    reader_close(peek->reader);
    batch_free(&peek->batch);
    notes_free(&peek->repeated_notes);
    buffer_free(&peek->text);
    buffer_free(&peek->json);
    return status;
}

Status peek_files(Job *job, const FileSet *files, const ReadOptions *reading, uint64_t row_count_max, Arena *arena,
                  SiltPeekReport *out, Error *error) {
    Peek peek = {row_count_max, arena};
    Mirror mirror = {.source = *files,
                     .source_from_table = "",
                     .source_location = "",
                     .reading = reading,
                     .options = &(MirrorOptions){.dry_run = true, .allow_empty = true},
                     .peek = &peek};
    TRY(memory_store_open(NULL, &mirror.table, error));
    Status status = mirror_sync(job, &mirror, arena, &out->load, error);
    store_close(mirror.table);
    out->values = peek.values;
    out->row_count = peek.row_count;
    if (status != SILT_OK || out->load.added.files || out->load.held.files) return status;
    error_format(error, "the source has no files to read%s",
                 out->load.unknown_files ? ", only some in formats that silt does not know" : "");
    error_hint(error, "Check the path, or name the files' format with --format.");
    return SILT_NOT_FOUND;
}
