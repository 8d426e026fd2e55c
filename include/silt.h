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
    int64_t version; /* Of the table after the pass; -1 if there is none. */
    bool committed, dry_run;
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

#ifdef __cplusplus
}
#endif

#endif
