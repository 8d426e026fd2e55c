#include <inttypes.h>

#include "ingest/pass.h"
#include "ingest/verdict.h"

enum { NAMED_COLUMNS_MAX = 5, ODD_PLACES_MAX = 3 };

/* One column of the table, over all the files loaded. */
typedef struct {
    uint64_t usual_counts[FAMILY_COUNT]; /* FAMILY_TEXT has all the odd values. */
    const FilePlan *last_file;           /* That had the column. */
    FilePlan *odd_files[ODD_PLACES_MAX];
    size_t odd_columns[ODD_PLACES_MAX], odd_file_count;
} Tally;

typedef struct {
    Pass *pass;
    TableColumns table;
    Tally *tallies;
    bool *exclusion_matched, *pin_matched;
    Buffer scratch, text;
} Finding;

static void note_notation(Notes *notes, const FilePlan *file, const char *name, const Settlement *settled) {
    SiltNote place = {.file = file->now.path};
    if (settled->doubt) {
        place.hint = doubt_hint(settled->doubt);
        notes_add(notes, place, "column \"%s\" is text: %s", name, doubt_message(settled->doubt));
    } else if (settled->notation.order) {
        notes_add(notes, place, "dates in column \"%s\" are read with the %s first", name,
                  settled->notation.order == ORDER_DAY_FIRST ? "day" : "month");
    } else if (settled->notation.mark == MARK_COMMA) {
        notes_add(notes, place, "numbers in column \"%s\" are read with a decimal comma", name);
    }
}

static void add_to_tally(Tally *tally, FilePlan *file, size_t column) {
    uint64_t odd_before = tally->usual_counts[FAMILY_TEXT];
    for (size_t i = 0; i < file->piece_count; i++) {
        const Observation *seen = &file->pieces[i].result.observations[column];
        tally->usual_counts[seen->usual] += seen->usual_count;
        tally->usual_counts[FAMILY_TEXT] += seen->odd_count;
    }
    tally->last_file = file;
    if (tally->usual_counts[FAMILY_TEXT] == odd_before || tally->odd_file_count == ODD_PLACES_MAX) return;
    tally->odd_files[tally->odd_file_count] = file;
    tally->odd_columns[tally->odd_file_count++] = column;
}

static void note_missing_columns(Finding *finding, const FilePlan *file) {
    const Shape *shape = finding->pass->shape;
    size_t count = 0;
    finding->text.size = 0;
    for (size_t i = 0; i < shape->column_count; i++) {
        const TableColumn *column = &shape->columns[i];
        if (column->role > ROLE_FOLDER || !(column->evidence.seen & SEEN_COLUMN) ||
            finding->tallies[i].last_file == file)
            continue;
        if (count++ < NAMED_COLUMNS_MAX)
            buffer_append_format(&finding->text, "%s\"%.60s\"", count > 1 ? ", " : "", column->name);
    }
    if (count > NAMED_COLUMNS_MAX) buffer_append_format(&finding->text, " and %zu more", count - NAMED_COLUMNS_MAX);
    if (count && file->now.row_count)
        notes_add(&finding->pass->notes, (SiltNote){.file = file->now.path}, "column%s %s %s missing, and so null",
                  plural(count), buffer_text(&finding->text), count == 1 ? "is" : "are");
}

static Status examine_file(Finding *finding, FilePlan *file, Error *error) {
    const ReadRules *rules = finding->pass->rules;
    Verdict verdict;
    TRY(verdict_reach(file->pieces, file->piece_count, rules, false, &finding->scratch, &verdict, error));
    for (size_t i = 0; i < verdict.heading->count; i++) {
        const HeadingColumn *column = &verdict.heading->columns[i];
        const TableColumn *known = table_columns_find(&finding->table, column->key);
        if (column->pin) finding->pin_matched[column->pin - rules->pins] = true;
        if (verdict.columns[i].doubt || table_column_type(known).kind != TYPE_STRING)
            note_notation(&finding->pass->notes, file, known->name, &verdict.columns[i]);
        add_to_tally(&finding->tallies[known - BUFFER_ITEMS(&finding->table.items, TableColumn)], file, i);
    }
    for (size_t i = 0; i < rules->options->exclude.count; i++)
        finding->exclusion_matched[i] |= verdict.heading->exclusion_matched[i];
    note_missing_columns(finding, file);
    return SILT_OK;
}

static void note_odd_values(Notes *notes, const char *name, const Tally *tally) {
    static const char *const family_names[] = {
        [FAMILY_BOOLEAN] = "booleans", [FAMILY_NUMBER] = "numbers", [FAMILY_MOMENT] = "dates"};
    Family usual;
    uint64_t odd_count = survey_odd_count(tally->usual_counts, &usual);
    if (odd_count > ODD_VALUES_FEW || odd_count >= tally->usual_counts[usual]) return;
    for (size_t i = 0; i < tally->odd_file_count; i++) {
        const FilePlan *file = tally->odd_files[i];
        OddValue odd;
        size_t shown = 0;
        for (; shown < ODD_PLACES_MAX && verdict_find_odd_value(file, tally->odd_columns[i], shown, &odd); shown++)
            notes_add(notes, (SiltNote){.hint = odd_value_hint(file, &odd), .file = file->now.path, .line = odd.line},
                      "column \"%s\" is text because of \"%s\"; all but %" PRIu64 " of its values are %s", name,
                      odd.text, odd_count, family_names[usual]);
        if (!shown)
            notes_add(notes, (SiltNote){.file = file->now.path},
                      "column \"%s\" is text because of this file; elsewhere it has %s", name, family_names[usual]);
    }
}

/* A mistyped --exclude would let a private column through. */
static void note_unmatched_options(const Finding *finding) {
    const ReadRules *rules = finding->pass->rules;
    SiltNote place = {.hint = "Check its spelling."};
    for (size_t i = 0; i < rules->options->exclude.count; i++)
        if (!finding->exclusion_matched[i])
            notes_add(&finding->pass->notes, place, "--exclude \"%s\" matches no column",
                      rules->options->exclude.items[i]);
    for (size_t i = 0; i < rules->options->types.count; i++)
        if (!finding->pin_matched[i])
            notes_add(&finding->pass->notes, place, "--type \"%s\" matches no column", rules->pins[i].name);
}

static Status finding_steps(Finding *finding, Error *error) {
    Pass *pass = finding->pass;
    const Shape *shape = pass->shape;
    TRY(arena_status(&pass->arena, error));
    TRY(table_columns_init(&finding->table, shape->columns, shape->column_count, &pass->arena, error));
    for (size_t i = 0; i < pass->plan.task_count; i++) notes_merge(&pass->notes, &pass->plan.tasks[i].notes);
    for (FilePlan *file = NULL; (file = plan_next_load(&pass->plan, file));) TRY(examine_file(finding, file, error));
    for (size_t i = 0; i < shape->column_count; i++)
        if (!shape->columns[i].is_pinned) note_odd_values(&pass->notes, shape->columns[i].name, &finding->tallies[i]);
    if (pass->reloads) note_unmatched_options(finding);
    return buffer_status(&finding->text, error);
}

Status pass_note_findings(Pass *pass, Error *error) {
    if (!plan_next_load(&pass->plan, NULL)) return SILT_OK;
    const ReadOptions *options = pass->rules->options;
    Finding finding = {pass, .tallies = ARENA_ARRAY(&pass->arena, Tally, pass->shape->column_count),
                       ARENA_ARRAY(&pass->arena, bool, options->exclude.count),
                       ARENA_ARRAY(&pass->arena, bool, options->types.count)};
    Status status = finding_steps(&finding, error);
    table_columns_free(&finding.table);
    buffer_free(&finding.scratch);
    buffer_free(&finding.text);
    return status;
}
