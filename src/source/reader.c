#include "source/reader.h"

#include <stdlib.h>

#include "base/text.h"
#include "base/utf8.h"
#include "source/binding.h"
#include "source/csv.h"
#include "source/folders.h"

#define REJECTS_BYTES_MAX (32 * MIB)
enum { SPLIT_SKIP_ROWS_MAX = 4 }; /* Only the first split skips, and so few rows lie well within it. */
enum { EXAMPLE_BYTES = 40, NOTATION_SEEN = SEEN_ANY_MARK | SEEN_ANY_ORDER };

typedef struct {
    uint64_t line, row; /* A line of 0 marks none. */
    uint8_t size, text[EXAMPLE_BYTES];
} Example;

/* One column of the heading, over one split. */
typedef struct {
    Survey survey, before_block;
    Notation notation;
    bool misfit; /* In this block. */
    Example examples[FAMILY_COUNT][EXAMPLES_MAX];
} ColumnState;

struct Reader {
    const ReadRequest *request;
    Arena *arena;
    Notes *notes;
    Bindings bindings;
    Csv *csv;
    Batch *batch;
    size_t path_column;
    size_t rejects_size; /* Over all splits. */

    const Split *split;
    SplitResult *result;
    const Binding *binding;
    Folders folders;
    Buffer names, states, rejects, bad_rows;
};

/* What the parser's callbacks need. */
typedef struct {
    Reader *reader;
    const HeadingColumn *column;
    ColumnState *state;
    Spans spans;
    Status status;
    Error *error;
} Parsing;

static Status reject_row(void *context, Bytes text, Error *cause) {
    Reader *reader = context;
    const ReadOptions *options = reader->request->rules->options;
    if (options->on_error != ON_ERROR_SKIP_ROWS) return SILT_CORRUPT;
    if (options->exclude.count) text.size = 0;
    RejectedRow row = {cause->line,
                       arena_string(reader->arena, cause->message),
                       {(const uint8_t *)arena_text(reader->arena, text), text.size}};
    BUFFER_PUSH(&reader->rejects, row);
    reader->rejects_size += sizeof row + strlen(cause->message) + text.size;
    if (reader->rejects_size <= REJECTS_BYTES_MAX) return arena_status(reader->arena, cause);
    reader->rejects_size = 0;
    error_format(cause, "the bad rows are past the limit of %zu MiB; this one: %s", REJECTS_BYTES_MAX / MIB,
                 cause->message);
    cause->line = row.line;
    return SILT_LIMIT;
}

Status reader_open(Job *job, Store *store, const ReadRequest *request, Arena *arena, Notes *notes, Reader **out,
                   Error *error) {
    Reader *reader = *out = malloc(sizeof *reader);
    if (!reader) return error_no_memory(error);
    const Field *path = schema_find(request->schema, FILE_PATH_COLUMN);
    *reader = (Reader){request,
                       arena,
                       notes,
                       {request, arena},
                       .path_column = path ? (size_t)(path - request->schema->fields) : NO_COLUMN};
    return csv_open(job, store, request->rules, reject_row, reader, &reader->csv, error);
}

void reader_close(Reader *reader) {
    if (!reader) return;
    bindings_free(&reader->bindings);
    csv_close(reader->csv);
    folders_free(&reader->folders);
    Buffer *buffers[] = {&reader->names, &reader->states, &reader->rejects, &reader->bad_rows};
    for (size_t i = 0; i < COUNT_OF(buffers); i++) buffer_free(buffers[i]);
    free(reader);
}

bool reader_can_split(const ReadRules *rules, const char *path) {
    const ReadOptions *options = rules->options;
    return !file_kind(path, options).packing && !options->encoding && !options->skip_footer &&
           options->skip_after_header <= SPLIT_SKIP_ROWS_MAX;
}

static ColumnState *state_of(const Reader *reader, size_t index) {
    return &BUFFER_ITEMS(&reader->states, ColumnState)[index];
}

/* A file most likely writes numbers and dates as the one before it did. */
static Status reset_states(Reader *reader, bool same_heading, Error *error) {
    const Heading *heading = &reader->binding->heading;
    if (!buffer_resize(&reader->states, heading->count * sizeof(ColumnState))) return error_no_memory(error);
    for (size_t i = 0; i < heading->count; i++) {
        ColumnState *state = state_of(reader, i);
        if (reader->split->notations)
            state->notation = reader->split->notations[i];
        else if (!same_heading)
            state->notation = reader->request->rules->stated;
        state->survey = (Survey){.evidence.seen = heading->columns[i].same_name == NO_COLUMN ? SEEN_COLUMN : 0};
        for (Family family = 0; family < FAMILY_COUNT; family++)
            for (size_t k = 0; k < EXAMPLES_MAX; k++) state->examples[family][k].line = 0;
        if (reader->binding->targets[i] == NO_COLUMN && state->survey.evidence.seen) reader->result->fits = false;
    }
    return SILT_OK;
}

Status reader_begin(Reader *reader, const Split *split, SplitResult *result, Error *error) {
    const Binding *previous = reader->binding;
    Bytes path = bytes_of(split->object->path);
    *result = (SplitResult){.fits = true};
    reader->split = split;
    reader->result = result;
    reader->binding = NULL;
    reader->names.size = reader->rejects.size = 0;
    if (utf8_valid_size(path) != path.size) {
        error_format(error, "the file's name is not UTF-8, so it cannot go in " FILE_PATH_COLUMN);
        error_hint(error, "Rename the file.");
        return SILT_CORRUPT;
    }
    TRY(csv_begin(reader->csv, split, reader->notes, &reader->names, result, error));
    TRY(folders_read(&reader->folders, split->object->path, error));
    for (size_t i = 0; i < reader->folders.count; i++)
        buffer_append(&reader->names, folders_key(&reader->folders, i), strlen(folders_key(&reader->folders, i)) + 1);
    TRY(bindings_get(&reader->bindings, &reader->names, reader->folders.count, &reader->binding, error));
    result->heading = &reader->binding->heading;
    return reset_states(reader, reader->binding == previous, error);
}

static void note_example(void *context, size_t index, Family family) {
    const Parsing *parsing = context;
    Example *example = &parsing->state->examples[family][parsing->state->survey.counts[family] - 1];
    Bytes text = utf8_prefix(spans_at(&parsing->spans, index), EXAMPLE_BYTES);
    example->line = csv_line(parsing->reader->csv, index);
    example->row = parsing->reader->result->row_count + index;
    example->size = (uint8_t)text.size;
    memcpy(example->text, text.data, text.size);
}

/* Under a pinned type it is a bad row, unless another notation or a column for nanoseconds may yet take it. */
static bool note_misfit(void *context, size_t index, Evidence evidence) {
    Parsing *parsing = context;
    Reader *reader = parsing->reader;
    const Pin *pin = parsing->column->pin;
    bool may_yet_fit = !pin || (evidence.seen & NOTATION_SEEN && !reader->split->notations) ||
                       (evidence.seen & SEEN_NANOS && pin->type.kind == TYPE_TIMESTAMP);
    if (may_yet_fit) {
        parsing->state->misfit = true;
        return pin != NULL;
    }
    if (!parsing->column->is_folder && reader->bad_rows.data[index]) return true;
    char type[TYPE_NAME_SIZE];
    error_format(parsing->error, "cannot read \"%.*s\" as %s for column \"%s\"",
                 BYTES_FORMAT(utf8_prefix(spans_at(&parsing->spans, index), EXAMPLE_BYTES)), type_name(pin->type, type),
                 parsing->column->name);
    error_hint(parsing->error,
               "Pin a type that holds it with --type, or load the other rows with --on-error skip-rows.");
    parsing->status = SILT_CORRUPT;
    if (parsing->column->is_folder) return false;
    parsing->error->line = csv_line(reader->csv, index);
    parsing->error->column = parsing->column->position + 1;
    parsing->status = reject_row(reader, csv_row_text(reader->csv, index), parsing->error);
    reader->bad_rows.data[index] = true;
    return parsing->status == SILT_OK;
}

static Spans spans_of(Reader *reader, const HeadingColumn *column) {
    Spans spans = column->is_folder ? folders_value(&reader->folders, column->position)
                                    : csv_column(reader->csv, column->position);
    const TextList *nulls = &reader->request->rules->options->nulls;
    for (size_t k = 0; k < nulls->count; k++) {
        Bytes word = bytes_of(nulls->items[k]);
        for (size_t i = 0; i < spans.count; i++) {
            if (!bytes_equal(text_trim(spans_at(&spans, i)), word)) continue;
            spans.starts[i] = SPAN_FIRST_START;
            spans.sizes[i] = 0;
        }
    }
    return spans;
}

static Bytes without_leading_zeros(Bytes text) {
    while (text.size > 1 && text.data[0] == '0' && is_digit(text.data[1])) text = bytes_from(text, 1);
    return text;
}

/* The folder month=01 is restated by a column of 1s. */
static bool only_restates(const Reader *reader, const HeadingColumn *column, const Spans *spans) {
    Spans folder = folders_value(&reader->folders, reader->binding->heading.columns[column->same_name].position);
    Bytes value = without_leading_zeros(spans_at(&folder, 0));
    for (size_t i = 0; i < spans->count; i++)
        if (!bytes_equal(without_leading_zeros(text_trim(spans_at(spans, i))), value)) return false;
    return true;
}

static Status read_column(Reader *reader, size_t index, Error *error) {
    const HeadingColumn *column = &reader->binding->heading.columns[index];
    ColumnState *state = state_of(reader, index);
    size_t target = reader->binding->targets[index];
    Parsing parsing = {reader, column, state, spans_of(reader, column), SILT_OK, error};
    ParseRules rules = {state->notation, reader->request->rules->zone, column->pin != NULL, note_example, note_misfit,
                        &parsing};
    state->misfit = false;
    if (!(state->survey.evidence.seen & SEEN_COLUMN) && !only_restates(reader, column, &parsing.spans))
        state->survey.evidence.seen |= SEEN_COLUMN;
    if (target == NO_COLUMN) {
        state->misfit = state->survey.evidence.seen & SEEN_COLUMN;
        parse_survey(&parsing.spans, &rules, &state->survey);
        return SILT_OK;
    }
    Column *out = &reader->batch->columns[target];
    size_t nanos_target = reader->request->nanos_columns[target];
    Column *nanos = nanos_target == NO_COLUMN ? NULL : &reader->batch->columns[nanos_target];
    if (out->type.kind == TYPE_STRING) {
        if (!column->pin) parse_survey(&parsing.spans, &rules, &state->survey);
        if (reader->result->fits) TRY(parse_strings(&parsing.spans, out, error));
    } else if (reader->result->fits || column->pin) {
        TRY(parse_column(&parsing.spans, &rules, &state->survey, out, nanos, error));
    } else {
        parse_survey(&parsing.spans, &rules, &state->survey);
    }
    if (column->pin) state->survey.evidence.seen &= ~(uint32_t)SEEN_TEXT; /* 007 is a number if the user says so. */
    out->constant = column->is_folder;
    if (nanos) nanos->constant = column->is_folder;
    return parsing.status;
}

/* A row that a pinned type refuses must leave no trace, not even in the evidence of the other columns. */
static Status drop_bad_rows(Reader *reader, size_t *row_count, Error *error) {
    const Heading *heading = &reader->binding->heading;
    reader->bad_rows.size = 0;
    buffer_append_zeros(&reader->bad_rows, *row_count);
    TRY(buffer_status(&reader->bad_rows, error));
    if (reader->request->rules->options->on_error != ON_ERROR_SKIP_ROWS) return SILT_OK;
    for (size_t i = 0; i < heading->count; i++) {
        if (!heading->columns[i].pin) continue;
        ColumnState before = *state_of(reader, i);
        TRY(read_column(reader, i, error));
        *state_of(reader, i) = before;
    }
    *row_count = csv_drop_rows(reader->csv, reader->bad_rows.data);
    return SILT_OK;
}

/* A column can take another notation for as long as no earlier block has depended on one. */
static Status correct_notations(Reader *reader, Error *error) {
    size_t count = reader->binding->heading.count;
    NotationContext context = {.stated = reader->request->rules->stated,
                               .has_semicolons = reader->result->has_semicolons};
    for (size_t i = 0; i < count; i++) notation_context_add(&context, state_of(reader, i)->survey.evidence);
    for (size_t i = 0; i < count; i++) {
        ColumnState *state = state_of(reader, i);
        Notation settled = notation_settle(&context, state->survey.evidence).notation;
        if (notation_agrees(state->notation, settled) || state->before_block.evidence.seen & NOTATION_SEEN) continue;
        state->notation = settled;
        state->survey = state->before_block;
        TRY(read_column(reader, i, error));
    }
    return SILT_OK;
}

static Status read_block(Reader *reader, size_t row_count, Error *error) {
    size_t count = reader->binding->heading.count;
    uint32_t newly_seen = 0;
    for (size_t i = 0; i < count; i++) {
        ColumnState *state = state_of(reader, i);
        state->before_block = state->survey;
        TRY(read_column(reader, i, error));
        newly_seen |= state->survey.evidence.seen ^ state->before_block.evidence.seen;
    }
    if (newly_seen & NOTATION_SEEN && !reader->split->notations) TRY(correct_notations(reader, error));
    for (size_t i = 0; i < count; i++) reader->result->fits &= !state_of(reader, i)->misfit;
    reader->result->row_count += row_count;
    return SILT_OK;
}

static Status complete_batch(Reader *reader, size_t row_count, Error *error) {
    Batch *batch = reader->batch;
    batch->row_count = row_count;
    for (size_t i = 0; i < batch->column_count; i++)
        if (!reader->binding->is_filled[i] && i != reader->path_column)
            column_set_all_null(&batch->columns[i], row_count);
    if (reader->path_column != NO_COLUMN) {
        Column *path = &batch->columns[reader->path_column];
        column_clear(path);
        column_append_bytes(path, bytes_of(reader->split->object->path));
        path->constant = true;
    }
    return batch_status(batch, error);
}

/* *out_row_count is 0 at the end. */
static Status read_next_block(Reader *reader, size_t *out_row_count, Error *error) {
    do {
        TRY(csv_next(reader->csv, out_row_count, error));
        if (!*out_row_count) return SILT_OK;
        if (reader->binding->has_pins) TRY(drop_bad_rows(reader, out_row_count, error));
    } while (!*out_row_count);
    return read_block(reader, *out_row_count, error);
}

Status reader_next(Reader *reader, Batch *out, Error *error) {
    size_t row_count;
    reader->batch = out;
    out->row_count = 0;
    do TRY(read_next_block(reader, &row_count, error));
    while (row_count && !reader->result->fits);
    return row_count ? complete_batch(reader, row_count, error) : SILT_OK;
}

static void gather_odd_values(Reader *reader, size_t index, Family usual, Buffer *out) {
    for (Family family = 0; family < FAMILY_COUNT; family++) {
        for (size_t k = 0; k < EXAMPLES_MAX && family != usual; k++) {
            const Example *example = &state_of(reader, index)->examples[family][k];
            if (!example->line) continue;
            OddValue odd = {index, example->line, example->row,
                            arena_text(reader->arena, (Bytes){example->text, example->size})};
            BUFFER_PUSH(out, odd);
        }
    }
}

static Status gather_observations(Reader *reader, Error *error) {
    SplitResult *result = reader->result;
    Buffer *odd_values = &reader->names; /* Free until the next split. */
    odd_values->size = 0;
    result->observations = ARENA_ARRAY(reader->arena, Observation, result->heading->count);
    for (size_t i = 0; result->observations && i < result->heading->count; i++) {
        const ColumnState *state = state_of(reader, i);
        Family usual;
        uint64_t odd_count = survey_odd_count(state->survey.counts, &usual), usual_count = state->survey.counts[usual];
        result->observations[i] =
            (Observation){state->survey.evidence, state->notation, (uint8_t)usual, (uint8_t)MIN(odd_count, UINT8_MAX),
                          (uint32_t)MIN(usual_count, UINT32_MAX)};
        size_t target = reader->binding->targets[i];
        Family wanted = target == NO_COLUMN ? FAMILY_TEXT : type_family(reader->request->schema->fields[target].type);
        if (wanted != FAMILY_TEXT)
            gather_odd_values(reader, i, wanted, odd_values);
        else if (usual_count && odd_count <= ODD_VALUES_FEW)
            gather_odd_values(reader, i, usual, odd_values);
    }
    result->odd_value_count = BUFFER_COUNT(odd_values, OddValue);
    result->odd_values = arena_copy(reader->arena, odd_values->data, odd_values->size);
    result->reject_count = BUFFER_COUNT(&reader->rejects, RejectedRow);
    result->rejects = arena_copy(reader->arena, reader->rejects.data, reader->rejects.size);
    TRY(buffer_status(odd_values, error));
    TRY(buffer_status(&reader->rejects, error));
    return arena_status(reader->arena, error);
}

Status reader_finish(Reader *reader, Error *error) {
    TRY(csv_finish(reader->csv, reader->notes, reader->result, error));
    return gather_observations(reader, error);
}

Status reader_sample(Reader *reader, const Split *split, SplitResult *result, Error *error) {
    size_t row_count;
    TRY(reader_begin(reader, split, result, error));
    do TRY(read_next_block(reader, &row_count, error));
    while (row_count && split->range.start);
    return gather_observations(reader, error);
}
