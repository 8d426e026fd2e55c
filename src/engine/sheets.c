/* A table whose sheet is gone gets its mirror's pass like any other, and is dropped only if that leaves it empty. So
 * whatever guards a mirror's rows (an unmounted share, a workbook that is cut off or held) guards the table too. */
#include "engine/sheets.h"

#include "delta/writer.h"
#include "engine/roster.h"
#include "ingest/ledger.h"

typedef struct {
    const SheetTable *table;
    SiltSyncReport report;
} Departure;

typedef struct {
    Round *round;
    LakeFolder folder;
    Workbooks workbooks;
    Buffer departures;
    bool has_held, has_waiting;
    Status failure; /* The first, of any table. */
    Error cause;
} SheetsPass;

static Status sync_table(SheetsPass *pass, const SheetTable *table, Error *error) {
    SiltSyncReport report;
    Status status = round_sync_table(pass->round, &table->places, table->sheet, &report, error);
    if (status == SILT_CANCELLED || status == SILT_NO_MEMORY) return status;
    if (status != SILT_OK) {
        if (pass->failure != SILT_OK) return SILT_OK;
        error_in_file(error, table->path);
        pass->failure = status;
        pass->cause = *error;
        return SILT_OK;
    }
    pass->has_held |= report.held.files > 0;
    pass->has_waiting |= report.waiting_files > 0;
    if (map_get(&pass->workbooks.by_name, bytes_of(table->sheet)) != MAP_ABSENT)
        return round_report(pass->round, table->path, &report, error);
    Departure departure = {table, report};
    BUFFER_PUSH(&pass->departures, departure);
    return buffer_status(&pass->departures, error);
}

static bool is_someone_elses(void *context, const char *path, bool is_folder) {
    (void)context;
    return is_folder ? strcmp(path, LEDGER_FOLDER) != 0 && strcmp(path, "_delta_log") != 0
                     : path[0] != '.' && !delta_is_writers_path(path);
}

static Status count_other_files(Round *round, const SheetTable *table, size_t *out, Error *error) {
    Store *store;
    TRY(local_store_open(table->places.table_root, NULL, &store, error));
    StoreListing listing = {"", true, .wants = is_someone_elses};
    StoreObject *files;
    Status status = store_list_all(store, round->job, &listing, &round->arena, &files, out, error);
    store_close(store);
    return status;
}

static Status see_off(SheetsPass *pass, const SheetTable *table, SiltSyncReport *report, Error *error) {
    static const SiltNote in_doubt = {"tables whose sheets seem gone stay until every workbook has been read", "", ""};
    Round *round = pass->round;
    if (pass->has_held || pass->has_waiting || pass->failure != SILT_OK || pass->workbooks.unreadable.size ||
        pass->workbooks.waiting_count || report->table_rows)
        return round_add_note(round, report, in_doubt, error);
    size_t other_count;
    TRY(count_other_files(round, table, &other_count, error));
    if (other_count) {
        SiltNote note = {"its sheet is gone, but its folder holds files that silt did not write, so it stays, empty",
                         "Move those files, or delete the folder.", table->name, .file_count = 1};
        return round_add_note(round, report, note, error);
    }
    report->dropped = true;
    report->column_count = report->note_count = 0;
    if (report->dry_run) return SILT_OK;
    report->version = -1;
    return lake_folder_drop(&pass->folder, table->name, &round->arena, error);
}

/* Tells of the source, where no table's report has. */
static Status report_folder(SheetsPass *pass, Error *error) {
    const Workbooks *workbooks = &pass->workbooks;
    SiltSyncReport report = {.version = -1,
                             .dry_run = pass->round->mirror_options->dry_run,
                             .held = {BUFFER_COUNT(&workbooks->unreadable, SiltNote)},
                             .held_files = BUFFER_ITEMS(&workbooks->unreadable, SiltNote),
                             .waiting_files = workbooks->waiting_count};
    return round_report(pass->round, pass->folder.path, &report, error);
}

/* A mistyped --sheets would otherwise drop every table. Where there are tables, their mirrors judge an empty source. */
static Status check_not_empty(const Workbooks *workbooks, size_t table_count, Error *error) {
    if (workbooks->sheets.size || workbooks->unreadable.size || workbooks->waiting_count) return SILT_OK;
    if (workbooks->count) {
        error_format(error, "no workbook has a sheet that the options choose");
        error_hint(error, "Check --sheets and --range. If no table is meant to stay, use --allow-empty.");
        return SILT_NOT_FOUND;
    }
    if (table_count || workbooks->is_known_folder) return SILT_OK;
    error_format(error, "the source has no workbooks to read");
    error_hint(error, "Check the path, and that it is mounted. If it is meant to be empty, use --allow-empty.");
    return SILT_NOT_FOUND;
}

static Status sheets_steps(SheetsPass *pass, const Places *places, const char *path, Error *error) {
    Round *round = pass->round;
    const MirrorOptions *options = round->mirror_options;
    const Workbooks *workbooks = &pass->workbooks;
    SheetTable *tables;
    size_t count;
    TRY(lake_folder_open(round->job, path, !options->dry_run, &round->arena, &pass->folder, error));
    TRY(workbooks_survey(round, places, &pass->workbooks, error));
    TRY(roster_make(round, places, &pass->folder, workbooks, &tables, &count, error));
    if (!options->allow_empty) TRY(check_not_empty(workbooks, count, error));
    round->is_put_off = !count && workbooks->waiting_count;

    for (size_t i = 0; i < count; i++) TRY(sync_table(pass, &tables[i], error));
    Departure *departures = BUFFER_ITEMS(&pass->departures, Departure);
    for (size_t i = 0; i < BUFFER_COUNT(&pass->departures, Departure); i++) {
        TRY(see_off(pass, departures[i].table, &departures[i].report, error));
        TRY(round_report(round, departures[i].table->path, &departures[i].report, error));
    }
    if (!count || (workbooks->unreadable.size && !pass->has_held)) TRY(report_folder(pass, error));
    if (pass->failure != SILT_OK)
        *error = pass->cause;
    else if (count && !options->dry_run)
        workbooks_save_hint(workbooks, round, places);
    return pass->failure;
}

Status sheets_sync(Round *round, const Places *places, const char *path, Error *error) {
    SheetsPass pass = {round, .folder = {.lock = -1}};
    Status status = sheets_steps(&pass, places, path, error);
    buffer_free(&pass.departures);
    workbooks_free(&pass.workbooks);
    lake_folder_close(&pass.folder);
    return status;
}
