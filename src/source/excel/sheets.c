#include "source/excel/sheets.h"

#include "source/excel/selection.h"

static Status list_sheets(Workbook *book, const ReadOptions *options, Notes *notes, Arena *arena,
                          const char ***out_names, size_t *out_count, Error *error) {
    Selection *selections;
    TRY(workbook_open(book, error));
    TRY(selection_make(book, options, notes, book->object->path, &selections, out_count, error));
    *out_names = ARENA_ARRAY(arena, const char *, *out_count);
    for (size_t i = 0; *out_names && i < *out_count; i++)
        (*out_names)[i] = arena_string(arena, selections[i].sheet->name);
    return arena_status(arena, error);
}

Status excel_list_sheets(Job *job, Store *store, const StoreObject *object, const ReadRules *rules, Arena *arena,
                         const char ***out_names, size_t *out_count, Error *error) {
    Workbook book = {job, store, object, rules->options->range != NULL};
    Notes unreported = {0};
    Status status = list_sheets(&book, rules->options, &unreported, arena, out_names, out_count, error);
    notes_free(&unreported);
    workbook_close(&book);
    return status;
}
