#include "ingest/load.h"

#include "ingest/guess.h"
#include "ingest/verdict.h"

typedef struct {
    const Load *load;
    Plan *plan;
    const Shape *shape;
    TableColumns before, after; /* The table's columns without and with the files' evidence. */
    Buffer scratch;
    Buffer due; /* Task *: those that must run. */
} Reconciling;

static Status run_due_task(void *context, size_t index, Error *error) {
    const Reconciling *state = context;
    return task_run(BUFFER_ITEMS(&state->due, Task *)[index], &state->load->setting, state->shape, error);
}

/* *out_count is 0 if none was due. */
static Status run_due_tasks(Reconciling *state, size_t *out_count, Error *error) {
    Plan *plan = state->plan;
    uint64_t size = 0;
    state->due.size = 0;
    for (Task *task = plan->tasks; task < plan->tasks + plan->task_count; task++) {
        if (task->shape) continue;
        BUFFER_PUSH(&state->due, task);
        for (const Piece *piece = task->pieces; piece < task->pieces + task->piece_count; piece++)
            size += piece->is_skipped ? 0 : piece->split.range.end - piece->split.range.start;
    }
    TRY(buffer_status(&state->due, error));
    *out_count = BUFFER_COUNT(&state->due, Task *);
    if (*out_count) job_begin_stage(state->load->setting.job, "loading", size);
    plan->bytes_read += size;
    return job_run_each(state->load->setting.job, *out_count, run_due_task, state, error);
}

static void run_again(Plan *plan, const Piece *piece) {
    Task *task = plan->tasks;
    for (size_t count = plan->task_count; count > 1; count -= count / 2)
        task += task[count / 2].pieces <= piece ? count / 2 : 0;
    task->shape = NULL;
}

static void hold(Reconciling *state, FilePlan *file, EntryState kind, Status status, SiltNote cause) {
    file_plan_hold(file, kind, status, cause, state->load->arena);
    for (Piece *piece = file->pieces; piece < file->pieces + file->piece_count; piece++) {
        piece->is_skipped = true;
        if (piece->has_written) run_again(state->plan, piece);
    }
}

/* A piece counts only once the one before has shown that it began in the right place. Returns whether all did. */
static bool check_seams(Reconciling *state, FilePlan *file) {
    uint64_t lines_before = 0;
    for (Piece *piece = file->pieces; piece < file->pieces + file->piece_count; piece++) {
        uint64_t expected = piece == file->pieces ? 0 : piece[-1].result.next_row;
        uint64_t began = piece->split.first_row ? piece->split.first_row : piece->result.first_row;
        if (expected && began != expected) {
            piece->split.first_row = expected;
            run_again(state->plan, piece);
            return false;
        }
        if (piece->status != SILT_OK) {
            SiltNote cause = *piece->fault;
            if (cause.line) cause.line += lines_before;
            hold(state, file, ENTRY_HELD, piece->status, cause);
            break;
        }
        lines_before += piece->result.line_count;
    }
    return true;
}

static void hold_for_doubt(Reconciling *state, FilePlan *file, const char *name, Doubt doubt, EntryState kind) {
    Error text;
    error_format(&text, "cannot read column \"%s\": %s", name, doubt_message(doubt));
    hold(state, file, kind, SILT_CORRUPT, (SiltNote){text.message, doubt_hint(doubt)});
}

static void hold_for_type(Reconciling *state, FilePlan *file, size_t index, const TableColumn *column) {
    char type[TYPE_NAME_SIZE];
    Error text;
    OddValue odd = {0};
    type_name(table_column_type(column), type);
    bool has_example = verdict_find_odd_value(file, index, 0, &odd);
    if (has_example)
        error_format(&text, "\"%s\" would turn column \"%s\" from %s into text", odd.text, column->name, type);
    else
        error_format(&text, "its values would turn column \"%s\" from %s into text", column->name, type);
    error_hint(&text, "%s%sTo let the column become text, use --on-type-change widen.",
               has_example ? odd_value_hint(file, &odd) : "", has_example ? " " : "");
    hold(state, file, ENTRY_HELD_FOR_TYPE, SILT_CORRUPT,
         (SiltNote){text.message, text.hint, .line = has_example ? odd.line : 0});
}

/* Holds a file that leaves a pinned column in doubt, or that would turn one of the table's typed columns into text. */
static void check_types(Reconciling *state, FilePlan *file, const Verdict *verdict) {
    for (size_t i = 0; i < verdict->heading->count && file->fate == FATE_LOAD; i++) {
        const HeadingColumn *column = &verdict->heading->columns[i];
        const Settlement *settled = &verdict->columns[i];
        if (column->pin && settled->doubt) hold_for_doubt(state, file, column->name, settled->doubt, ENTRY_HELD);
        const TableColumn *old = table_columns_find(&state->before, column->key);
        if (column->pin || state->load->widens_to_text || !old || table_column_type(old).kind == TYPE_STRING) continue;
        const TableColumn *now = table_columns_find(&state->after, column->key);
        if (evidence_type(evidence_merge(now->evidence, settled->evidence)).kind != TYPE_STRING) continue;
        if (settled->doubt)
            hold_for_doubt(state, file, old->name, settled->doubt, ENTRY_HELD_FOR_TYPE);
        else
            hold_for_type(state, file, i, old);
    }
}

static bool was_read_rightly(const Piece *piece, const Verdict *verdict) {
    for (size_t i = 0; i < verdict->heading->count; i++)
        if (!notation_agrees(piece->result.observations[i].notation, verdict->columns[i].notation)) return false;
    return piece->result.fits || !piece->result.row_count;
}

/* Every piece of the file is told, since any may have to run again. */
static Status check_pieces(Reconciling *state, FilePlan *file, const Verdict *verdict, Error *error) {
    bool all_right = true;
    for (Piece *piece = file->pieces; piece < file->pieces + file->piece_count; piece++) {
        if (was_read_rightly(piece, verdict)) continue;
        all_right = false;
        run_again(state->plan, piece);
    }
    if (all_right) return SILT_OK;
    Notation *notations = ARENA_ARRAY(state->load->arena, Notation, verdict->heading->count);
    if (!notations) return error_no_memory(error);
    for (size_t i = 0; i < verdict->heading->count; i++) notations[i] = verdict->columns[i].notation;
    for (size_t i = 0; i < file->piece_count; i++) file->pieces[i].split.notations = notations;
    return SILT_OK;
}

static Status weigh_file(Reconciling *state, FilePlan *file, Error *error) {
    Verdict verdict;
    TRY(verdict_reach(file->pieces, file->piece_count, state->load->setting.rules, false, &state->scratch, &verdict,
                      error));
    check_types(state, file, &verdict);
    if (file->fate != FATE_LOAD) return SILT_OK;
    for (size_t i = 0; i < verdict.heading->count; i++)
        TRY(table_columns_merge(&state->after, &verdict.heading->columns[i], verdict.columns[i].evidence, error));
    return check_pieces(state, file, &verdict, error);
}

static Status decide_shape(Reconciling *state, Error *error) {
    const Load *load = state->load;
    Plan *plan = state->plan;
    table_columns_free(&state->after);
    TRY(table_columns_init(&state->after, load->columns, load->column_count, load->arena, error));
    for (FilePlan *file = NULL; (file = plan_next_load(plan, file));) TRY(weigh_file(state, file, error));
    Shape *shape = ARENA_NEW(load->arena, Shape);
    TRY(arena_status(load->arena, error));
    TRY(table_columns_shape(&state->after, load->arena, shape, error));
    state->shape = shape;
    for (Task *task = plan->tasks; task < plan->tasks + plan->task_count; task++) {
        const char *differing = NULL;
        if (task->shape) TRY(shape_compare(shape, &task->shape->schema, &differing, error));
        if (differing || task->is_spoilt) task->shape = NULL;
    }
    return SILT_OK;
}

static void mark_loaded(FilePlan *file) {
    uint64_t hash = 0, row_count = 0;
    for (size_t i = 0; i < file->piece_count; i++) {
        hash += file->pieces[i].result.hash;
        row_count += file->pieces[i].result.row_count;
    }
    file_plan_set_loaded(file, hash, row_count);
}

static Status load_steps(Reconciling *state, const char **out_changed_column, Error *error) {
    const Load *load = state->load;
    if (!state->shape) TRY(guess_shape(load, state->plan, &state->shape, error));
    TRY(table_columns_init(&state->before, load->columns, load->column_count, load->arena, error));
    for (size_t ran_count;;) {
        TRY(run_due_tasks(state, &ran_count, error));
        if (!ran_count) break;
        bool seams_hold = true;
        for (FilePlan *file = NULL; (file = plan_next_load(state->plan, file));) seams_hold &= check_seams(state, file);
        TRY(arena_status(load->arena, error));
        if (!seams_hold) continue;
        TRY(decide_shape(state, error));
        if (load->kept_schema) TRY(shape_compare(state->shape, load->kept_schema, out_changed_column, error));
        if (*out_changed_column) return SILT_OK;
    }
    for (FilePlan *file = NULL; (file = plan_next_load(state->plan, file));) mark_loaded(file);
    return SILT_OK;
}

Status load_run(const Load *load, Plan *plan, const Shape **out_shape, const char **out_changed_column, Error *error) {
    Reconciling state = {load, plan, load->guess};
    *out_changed_column = NULL;
    Status status = load_steps(&state, out_changed_column, error);
    *out_shape = state.shape;
    table_columns_free(&state.before);
    table_columns_free(&state.after);
    buffer_free(&state.scratch);
    buffer_free(&state.due);
    return status;
}
