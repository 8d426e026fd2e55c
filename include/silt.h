/* silt.h: turn files into Delta Lake tables and keep them right.
 * The library never prints and never exits. Text is UTF-8. Every _close accepts NULL. */
#ifndef SILT_H
#define SILT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    SILT_OK,
    SILT_USAGE,       /* An option or argument is wrong. */
    SILT_NOT_FOUND,   /* No such file, folder or table. */
    SILT_EXISTS,      /* It is already there. */
    SILT_CHANGED,     /* A file is no longer the version that was listed. */
    SILT_CONFLICT,    /* Another writer committed first. */
    SILT_UNKNOWN,     /* The store did not say whether a write took effect. */
    SILT_CORRUPT,     /* A file's content is not what its format allows. */
    SILT_LIMIT,       /* Input is past a documented limit. */
    SILT_UNSUPPORTED, /* Valid input that needs something silt lacks. */
    SILT_REFUSED,     /* Going on could lose data. */
    SILT_IO,
    SILT_NO_MEMORY,
    SILT_CANCELLED,
} SiltStatus;

/* Filled by a call that fails. Parts that do not apply are empty or 0. */
typedef struct {
    char message[512]; /* The cause, in lower case. */
    char hint[256];    /* A sentence to act on. */
    char file[1024];
    uint64_t line, column; /* From 1. */
} SiltError;

typedef struct {
    const char *stage; /* "listing", "checking", "loading", "rewriting", "committing" */
    uint64_t bytes_done, bytes_total;
} SiltProgress;

/* Called about ten times a second from any of silt's threads, one call at a time. */
typedef void SiltProgressCallback(void *context, const SiltProgress *progress);

/* ---- What a pass of a mirror did ---- */

typedef struct {
    uint64_t files, rows;
} SiltCount;

typedef struct {
    const char *name, *type;
    const char *previous_type; /* NULL unless this pass changed the type. */
    bool added;
} SiltReportColumn;

/* A held file, or something that was guessed or skipped. Equal notes on many files are given once. */
typedef struct {
    const char *message, *hint, *file; /* Never NULL; hint and file may be empty. */
    uint64_t line, column;
    uint64_t file_count; /* `file` is the first of this many. */
} SiltNote;

typedef struct {
    const char *source, *table;
    const char *sheet; /* The one that the table mirrors under "table-per-sheet"; else NULL. */
    int64_t version;   /* Of the table after the pass; -1 if there is none. */
    bool committed, dry_run;
    bool dropped;              /* The table was removed, since its sheet is gone. */
    const char *reload_reason; /* NULL unless every file was loaded again. */
    SiltCount added;           /* New files and their rows. */
    SiltCount changed;         /* Changed files and the rows that they now have. */
    uint64_t replaced_rows;    /* The rows that the changed files had. */
    SiltCount removed;         /* Deleted files and the rows that they had. */
    SiltCount unchanged;
    SiltCount held;         /* Held files and the rows kept from their last good versions. */
    uint64_t waiting_files; /* Still being written; only a watch waits. */
    uint64_t unknown_files; /* Of no format that silt reads. */
    uint64_t rejected_rows; /* Bad rows left out under --on-error skip-rows. */
    uint64_t table_rows, bytes_read;
    double seconds;
    const SiltReportColumn *columns;
    size_t column_count;
    const SiltNote *held_files; /* held.files of them. */
    const SiltNote *notes;
    size_t note_count;
} SiltSyncReport;

/* ---- What a peek found ---- */

typedef struct {
    const char *text; /* For people, with \x00 for a NUL; NULL for a null. A nested value reads as its JSON. */
    const char *json; /* Exact. */
    bool is_number;
} SiltValue;

typedef struct {
    SiltSyncReport load;     /* What a first sync would report. Its table is NULL. */
    const SiltValue *values; /* Row after row, each of load.column_count. */
    size_t row_count;
} SiltPeekReport;

/* One JSON object, without a line end, for the caller to free(). NULL when memory runs out. */
char *silt_sync_report_json(const SiltSyncReport *report);
char *silt_peek_report_json(const SiltPeekReport *report);
char *silt_error_json(SiltStatus status, const SiltError *error);

/* ---- Requests: the options of one command, and one run of it ---- */

typedef enum { SILT_COMMAND_SYNC, SILT_COMMAND_PEEK } SiltCommand;

typedef struct {
    const char *group;      /* A heading that it shares with its neighbours. */
    const char *name;       /* As on the command line, without the dashes. */
    const char *value_name; /* Such as "GLOB"; NULL for a flag. */
    const char *help;
    bool is_choice; /* Its values are those in `value_name`, parted by '|'. */
} SiltOption;

/* The command's options in turn, from 0; false past the last. The texts last as long as the program. */
bool silt_command_option(SiltCommand command, size_t index, SiltOption *out);

typedef struct SiltRequest SiltRequest;

SiltStatus silt_request_open(SiltCommand command, SiltRequest **out, SiltError *error);
void silt_request_close(SiltRequest *request);
/* `name` may have '_' for '-'. A flag takes NULL, "true" or "false". Setting a list adds to it. Copies `value`. */
SiltStatus silt_request_set(SiltRequest *request, const char *name, const char *value, SiltError *error);
/* Stops the run soon, or before it starts. Safe from any thread and in a signal handler. */
void silt_request_cancel(SiltRequest *request);

/* Any of the calls may be NULL. What they are given is gone once they return. */
typedef struct {
    SiltProgressCallback *progress;
    void (*passed)(void *context, const SiltSyncReport *report);              /* For each table of each pass. */
    void (*failed)(void *context, SiltStatus status, const SiltError *error); /* A pass that a watch outlives. */
    void (*watching)(void *context); /* A pass of a watch has succeeded, and it waits for changes. */
    void *context;
} SiltSyncListener;

/* Makes `table` equal to `source`: a folder, a file or a glob. Held files are no failure; the report names them.
 * With the option "watch" it makes passes until it is cancelled, and then returns SILT_OK. A watch fails only at its
 * start: if the request is wrong, the source is absent, or the first pass is refused.
 * With "table-per-sheet", `table` is a schema or a folder. A table that fails does not stop the others.
 * Where the size of files is limited, the caller should ignore SIGXFSZ, so that passing the limit is an error. */
SiltStatus silt_sync(SiltRequest *request, const char *source, const char *table, const SiltSyncListener *listener,
                     SiltError *error);

/* Reads all of `source` as a first silt_sync would, keeps its first rows, and writes nothing. `progress` may be NULL.
 * The report lasts until the request is closed. */
SiltStatus silt_peek(SiltRequest *request, const char *source, SiltProgressCallback *progress, void *context,
                     SiltPeekReport *out, SiltError *error);

/* Such as "1.2.3". */
const char *silt_version(void);

#ifdef __cplusplus
}
#endif

#endif
