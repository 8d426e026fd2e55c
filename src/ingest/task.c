#include "ingest/task.h"

#define HEAD_BYTES MIB
enum { PREFETCH_PIECES = 16 };

typedef struct {
    Task *task;
    const TaskSetting *setting;
    Reader *reader;
    DeltaWriter *writer;
} Conversion;

/* Keeps a source's failure with its piece, and passes on any other. */
static Status keep_fault(Conversion *conversion, Piece *piece, Status status, Error *error) {
    if (status == SILT_OK || status == SILT_CANCELLED || status == SILT_NO_MEMORY) return status;
    Arena *arena = &conversion->task->arena;
    SiltNote fault = note_copy(arena, (SiltNote){error->message, error->hint, NULL, error->line, error->column});
    piece->status = status;
    piece->fault = arena_copy(arena, &fault, sizeof fault);
    return arena_status(arena, error);
}

static Status convert_piece(Conversion *conversion, Piece *piece, Error *error) {
    Status status = reader_begin(conversion->reader, &piece->split, &piece->result, error);
    for (const Batch *batch;
         status == SILT_OK && (status = reader_next(conversion->reader, &batch, error)) == SILT_OK && batch;) {
        piece->has_written = true;
        if (conversion->writer) TRY(delta_writer_append(conversion->writer, batch, error));
    }
    if (status == SILT_OK) status = reader_finish(conversion->reader, error);
    return keep_fault(conversion, piece, status, error);
}

static void prefetch_piece(const Conversion *conversion, size_t index) {
    const Task *task = conversion->task;
    if (index >= task->piece_count || task->pieces[index].is_skipped) return;
    const StoreObject *object = task->pieces[index].split.object;
    store_prefetch(conversion->setting->source, object, 0, MIN(object->size, HEAD_BYTES));
}

static Status convert_pieces(Conversion *conversion, Error *error) {
    Task *task = conversion->task;
    for (size_t i = 0; i < PREFETCH_PIECES; i++) prefetch_piece(conversion, i);
    for (size_t i = 0; i < task->piece_count; i++) {
        Piece *piece = &task->pieces[i];
        prefetch_piece(conversion, i + PREFETCH_PIECES);
        *piece = (Piece){piece->split, piece->is_skipped};
        if (!piece->is_skipped) TRY(convert_piece(conversion, piece, error));
        if (!piece->has_written || (piece->status == SILT_OK && piece->result.fits)) continue;
        /* The rest is read for its evidence, so that one more run is enough. */
        task->is_spoilt = true;
        delta_writer_close(conversion->writer);
        conversion->writer = NULL;
    }
    if (!conversion->writer) return SILT_OK;
    return delta_writer_finish(conversion->writer, &task->arena, &task->files, &task->file_count, error);
}

Status task_run(Task *task, const TaskSetting *setting, const Shape *shape, Error *error) {
    task_free(task, setting->table);
    task->shape = shape;
    Conversion conversion = {task, setting};
    ReadRequest request = {setting->rules, &shape->schema, shape->nanos_columns};
    DeltaTarget target = {setting->job, setting->table, &shape->schema, setting->table_rows};
    Status status =
        reader_open(setting->job, setting->source, &request, &task->arena, &task->notes, &conversion.reader, error);
    if (status == SILT_OK && setting->table) status = delta_writer_open(&target, &conversion.writer, error);
    if (status == SILT_OK) status = convert_pieces(&conversion, error);
    delta_writer_close(conversion.writer);
    reader_close(conversion.reader);
    return status;
}

void task_free(Task *task, Store *table) {
    delta_files_discard(table, task->files, task->file_count);
    notes_free(&task->notes);
    arena_free(&task->arena);
    *task = (Task){task->pieces, task->piece_count};
}
