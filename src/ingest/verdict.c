#include "ingest/verdict.h"

Status verdict_reach(const Piece *pieces, size_t count, const ReadRules *rules, bool is_sample, Buffer *scratch,
                     Verdict *out, Error *error) {
    const Heading *heading = pieces[0].result.heading;
    if (!buffer_resize(scratch, heading->count * sizeof(Settlement))) return error_no_memory(error);
    Settlement *columns = BUFFER_ITEMS(scratch, Settlement);
    NotationContext context = {.stated = rules->stated, .has_semicolons = pieces[0].result.has_semicolons};
    for (size_t i = 0; i < heading->count; i++) {
        columns[i].evidence = (Evidence){0};
        for (size_t k = 0; k < count; k++)
            columns[i].evidence = evidence_merge(columns[i].evidence, pieces[k].result.observations[i].evidence);
        notation_context_add(&context, columns[i].evidence);
    }
    for (size_t i = 0; i < heading->count; i++) {
        columns[i] = notation_settle(&context, columns[i].evidence);
        if (is_sample || (heading->columns[i].pin && columns[i].doubt == DOUBT_CODE)) columns[i].doubt = DOUBT_NONE;
        if (columns[i].doubt) columns[i].evidence.seen |= SEEN_TEXT;
    }
    *out = (Verdict){heading, columns};
    return SILT_OK;
}

static const struct {
    const char *message, *hint;
} doubts[] = {
    [DOUBT_MARK] = {"nothing in the file tells whether its decimal mark is a point or a comma",
                    "Say which with --decimal-mark point or --decimal-mark comma."},
    [DOUBT_MIXED_MARKS] = {"some of its numbers have a decimal point and some a decimal comma",
                           "Write them all one way."},
    [DOUBT_ORDER] = {"nothing in the file tells whether the day or the month comes first",
                     "Say which with --date-order dmy or --date-order mdy."},
    [DOUBT_MIXED_ORDERS] = {"some of its dates have the day first and some the month", "Write them all one way."},
    [DOUBT_CODE] = {"its groups of digits may be codes rather than numbers",
                    "If they are numbers, say so with --type."},
};

const char *doubt_message(Doubt doubt) { return doubts[doubt].message; }
const char *doubt_hint(Doubt doubt) { return doubts[doubt].hint; }

bool verdict_find_odd_value(const FilePlan *file, size_t column, size_t skip_count, OddValue *out) {
    uint64_t lines_before = 0, rows_before = 0;
    for (const Piece *piece = file->pieces; piece < file->pieces + file->piece_count; piece++) {
        for (size_t i = 0; i < piece->result.odd_value_count; i++) {
            *out = piece->result.odd_values[i];
            out->line += lines_before;
            out->row += rows_before;
            if (out->column == column && !skip_count--) return true;
        }
        lines_before += piece->result.line_count;
        rows_before += piece->result.row_count;
    }
    return false;
}

const char *odd_value_hint(const FilePlan *file, const OddValue *odd) {
    uint64_t row_count = 0;
    for (size_t i = 0; i < file->piece_count; i++) row_count += file->pieces[i].result.row_count;
    if (row_count > 1 && odd->row == 0) return "If that is a row of units, skip it with --skip-after-header 1.";
    if (row_count > 1 && odd->row == row_count - 1) return "If that is a totals row, skip it with --skip-footer 1.";
    return "If it means that there is no value, say so with --null.";
}
