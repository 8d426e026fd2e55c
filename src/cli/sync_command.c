#include "command.h"
#include "progress.h"
#include "summary.h"
#include "terminal.h"

typedef struct {
    const Arguments *arguments;
    ProgressBar bar;
    bool has_passed;
    uint64_t held_count, waiting_count;
    /* Of what the last pass had to say, so that a watch does not say it again. */
    uint64_t notes_digest, held_digest, failure_digest;
} SyncView;

/* FNV-1a. */
static uint64_t digest_text(uint64_t digest, const char *text) {
    for (; *text; text++) digest = (digest ^ (unsigned char)*text) * UINT64_C(0x100000001B3);
    return digest;
}

static uint64_t digest_notes(const SiltNote *notes, size_t count) {
    uint64_t digest = 0;
    for (size_t i = 0; i < count; i++)
        digest = digest_text(digest_text(digest + notes[i].line + 1, notes[i].file), notes[i].message);
    return digest;
}

static bool is_news(uint64_t *last_digest, uint64_t digest) {
    bool differs = digest != *last_digest;
    *last_digest = digest;
    return differs;
}

/* A watch that nobody can hear stops. */
static void flush_results(SyncView *view) {
    if (terminal_flush() != 0) silt_request_cancel(view->arguments->request);
}

static void show_progress(void *context, const SiltProgress *progress) {
    progress_show(&((SyncView *)context)->bar, progress);
}

static void show_pass(void *context, const SiltSyncReport *report) {
    SyncView *view = context;
    progress_clear(&view->bar);
    bool has_notes =
        is_news(&view->notes_digest, digest_notes(report->notes, report->note_count)) && report->note_count;
    bool has_held_news = is_news(&view->held_digest, digest_notes(report->held_files, report->held.files));

    if (view->arguments->json)
        terminal_show_json(silt_sync_report_json(report));
    else if (!view->has_passed)
        summary_show(report);
    else if (summary_has_changes(report) || has_held_news || report->waiting_files > view->waiting_count)
        summary_show_briefly(report);
    flush_results(view);

    if ((has_notes || report->held.files) && !view->has_passed && terminal_is_live(stderr)) fputc('\n', stderr);
    if (has_notes) summary_show_notes(report);
    if (has_held_news) summary_show_held_files(report);
    if (view->arguments->watch && !view->has_passed) fputs("watching for changes; Ctrl-C stops\n", stderr);
    view->has_passed = true;
    view->failure_digest = 0;
    view->held_count = report->held.files;
    view->waiting_count = report->waiting_files;
}

static void show_failed_pass(void *context, SiltStatus status, const SiltError *error) {
    SyncView *view = context;
    progress_clear(&view->bar);
    if (view->arguments->json) terminal_show_json(silt_error_json(status, error));
    flush_results(view);
    if (is_news(&view->failure_digest, digest_text(status, error->message))) terminal_show_error(error);
    view->has_passed = false; /* So that the recovery is shown. */
}

static SiltStatus run_sync(const Arguments *arguments, ExitStatus *out_exit, SiltError *error) {
    SyncView view = {arguments};
    SiltSyncListener listener = {terminal_is_live(stderr) ? show_progress : NULL, show_pass, show_failed_pass, &view};
    SiltStatus status = silt_sync(arguments->request, arguments->operands[0], arguments->operands[1], &listener, error);
    progress_clear(&view.bar);
    *out_exit = view.held_count && !arguments->watch ? EXIT_HELD : EXIT_DONE;
    return status;
}

const Command sync_command = {
    .name = "sync",
    .id = SILT_COMMAND_SYNC,
    .summary = "Make a table equal to a folder of files.",
    .description = "A new file adds its rows, a changed file replaces them and a deleted file loses them, all in one "
                   "commit. A bad file is held: the others land, and the rows of its last good version stay.",
    .operands = {{"SOURCE", "A folder, a file, or a glob in quotes."},
                 {"TABLE", "NAME or SCHEMA.NAME in the lake or, if it holds a /, the table's own folder."}},
    .examples = {{"Mirror a folder into the table Tables/dbo/sales", "exports/sales sales"},
                 {"Keep it that way", "exports/sales sales --watch"},
                 {"Take some of the files, into a folder of your choice", "'logs/**/2025-*.csv.gz' /data/logs"},
                 {"See what would change, as JSON", "exports/sales sales --dry-run --json"},
                 {"Say what silt should not guess", "orders.csv shop.orders --date-order dmy --type zip=string"}},
    .run = run_sync,
};
