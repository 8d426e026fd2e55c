#include "engine/sync.h"

#include "engine/places.h"
#include "lake/names.h"
#include "store/watcher.h"

#define INTERVAL_DEFAULT_NS (120 * NANOS_PER_SECOND)
#define FIRST_RETRY_NS (2 * NANOS_PER_SECOND)

static const Option watch_options[] = {
    {"watch", OPTION_FLAG, offsetof(WatchOptions, enabled), NULL,
     "Keep running, and make a pass whenever the source changes."},
    {"interval", OPTION_DURATION, offsetof(WatchOptions, interval_ns), "TIME",
     "With --watch, the longest time between passes, such as 30s or 1h (default: 2m)."},
};

const OptionTable watch_option_table = {"Watching", watch_options, COUNT_OF(watch_options)};

typedef struct {
    Job *job;
    const Sync *sync;
    const char *table_path;
    MirrorOptions mirror_options;
    Places places;
    Arena places_arena;
    Watcher *watcher; /* NULL unless watching. */
} Run;

/* Links and permissions can change under a watch, so each pass looks afresh. A failure keeps the last places. */
static Status find_places(Run *run, Error *error) {
    Arena arena = {0};
    Places places;
    Status status = places_find(run->sync->source, run->table_path, &arena, &places, error);
    if (status != SILT_OK) {
        arena_free(&arena);
        return status;
    }
    if (run->watcher && strcmp(places.source_root, run->places.source_root) != 0) {
        watcher_close(run->watcher);
        run->watcher = NULL;
    }
    arena_free(&run->places_arena);
    run->places_arena = arena;
    run->places = places;
    return SILT_OK;
}

static bool is_input(void *context, const char *path, bool is_folder) {
    const Run *run = context;
    return file_set_covers(&run->places.files, &run->sync->options->reading, path, is_folder);
}

static bool is_being_written(void *context, const StoreObject *object) {
    return watcher_is_being_written(context, object);
}

static Status note_partial_watch(SiltSyncReport *report, Arena *arena, Error *error) {
    SiltNote *notes = ARENA_ARRAY(arena, SiltNote, report->note_count + 1);
    if (!notes) return error_no_memory(error);
    for (size_t i = 0; i < report->note_count; i++) notes[i] = report->notes[i];
    notes[report->note_count++] = (SiltNote){
        .message = "the system's limits leave some folders unwatched, so changes there wait for the next --interval",
        .hint = "Raise fs.inotify.max_user_watches and fs.inotify.max_user_instances with sysctl.",
        .file = ""};
    report->notes = notes;
    return SILT_OK;
}

static Status pass_steps(Run *run, Mirror *mirror, Arena *arena, Error *error) {
    const Sync *sync = run->sync;
    const Places *places = &run->places;
    TRY(find_places(run, error));
    if (sync->options->watch.enabled && !run->watcher)
        TRY(watcher_open(run->job, places->source_root, is_input, run, &run->watcher, error));
    *mirror = (Mirror){.source = places->files,
                       .source_from_table = places->source_from_table,
                       .source_location = places->source_location,
                       .reading = &sync->options->reading,
                       .options = &run->mirror_options,
                       .is_being_written = run->watcher ? is_being_written : NULL,
                       .context = run->watcher};
    TRY(local_store_open(places->source_root, NULL, &mirror->source.store, error));
    TRY(local_store_open(places->table_root, &places->audience, &mirror->table, error));

    SiltSyncReport report = {0};
    TRY(mirror_sync(run->job, mirror, arena, &report, error));
    report.source = sync->source;
    report.table = run->table_path;
    if (run->watcher && watcher_is_partial(run->watcher)) TRY(note_partial_watch(&report, arena, error));
    if (sync->listener->passed) sync->listener->passed(sync->listener->context, &report);
    /* These two are asked for once: later passes must neither reload everything nor take over another's table. */
    if (report.committed || !report.waiting_files) run->mirror_options.rebuild = run->mirror_options.replace = false;
    return SILT_OK;
}

static Status make_pass(Run *run, Error *error) {
    Mirror mirror = {0};
    Arena arena = {0};
    Status status = pass_steps(run, &mirror, &arena, error);
    store_close(mirror.table);
    store_close(mirror.source.store);
    arena_free(&arena);
    return status;
}

static Status keep_watching(Run *run, Error *error) {
    const SiltSyncListener *listener = run->sync->listener;
    int64_t interval_ns = run->sync->options->watch.interval_ns, retry_ns = FIRST_RETRY_NS;
    if (!interval_ns) interval_ns = INTERVAL_DEFAULT_NS;
    Status status = make_pass(run, error);
    /* At the start, these mean that the command is wrong, and waiting would not mend it. */
    if (status == SILT_USAGE || status == SILT_REFUSED) return status;
    while (run->watcher && status != SILT_CANCELLED) {
        if (status != SILT_OK && listener->failed) listener->failed(listener->context, status, error);
        int64_t timeout_ns = status == SILT_OK ? interval_ns : MIN(retry_ns, interval_ns);
        retry_ns = status == SILT_OK ? FIRST_RETRY_NS : 2 * timeout_ns;
        bool changed;
        status = watcher_wait(run->watcher, timeout_ns, &changed, error);
        if (status == SILT_OK) status = make_pass(run, error);
    }
    return status == SILT_CANCELLED ? SILT_OK : status;
}

Status sync_run(Job *job, const Sync *sync, Error *error) {
    const WatchOptions *watch = &sync->options->watch;
    if (watch->interval_ns && !watch->enabled) return error_set(error, SILT_USAGE, "--interval needs --watch");
    Run run = {.job = job, .sync = sync, .mirror_options = sync->options->mirror};
    Arena arena = {0};
    Status status = lake_locate_table(sync->lake, sync->table, &arena, &run.table_path, error);
    if (status == SILT_OK) status = watch->enabled ? keep_watching(&run, error) : make_pass(&run, error);
    watcher_close(run.watcher);
    arena_free(&run.places_arena);
    arena_free(&arena);
    return status;
}
