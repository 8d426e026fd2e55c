#include "lake/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

#define DROPPED_NAME ".silt-dropped"
enum { LOCK_RETRY_MS = 20, WALK_DESCRIPTORS_MAX = 8 };

static Status fail(const char *action, const char *path, Error *error) {
    error_format(error, "cannot %s: %s", action, strerror(errno));
    error_in_file(error, path);
    return SILT_IO;
}

static int delete_entry(const char *path, const struct stat *info, int kind, struct FTW *position) {
    (void)info, (void)kind, (void)position;
    return remove(path);
}

static Status delete_dropped(const LakeFolder *folder, Arena *arena, Error *error) {
    const char *path = arena_format(arena, "%s/" DROPPED_NAME, folder->path);
    if (!path) return error_no_memory(error);
    if (nftw(path, delete_entry, WALK_DESCRIPTORS_MAX, FTW_DEPTH | FTW_PHYS) == 0 || errno == ENOENT) return SILT_OK;
    return fail("delete what is left of a table", path, error);
}

/* Where the file system cannot lock a folder, it goes on without. */
static Status take_lock(Job *job, const LakeFolder *folder, Error *error) {
    while (flock(folder->lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        TRY(job_check(job, error));
        nanosleep(&(struct timespec){.tv_nsec = LOCK_RETRY_MS * NANOS_PER_MILLI}, NULL);
    }
    return SILT_OK;
}

static int is_visible(const struct dirent *entry) { return entry->d_name[0] != '.'; }

static Status list_names(LakeFolder *folder, Arena *arena, Error *error) {
    struct dirent **entries;
    int count = scandir(folder->path, &entries, is_visible, alphasort);
    if (count < 0) return fail("list the folder", folder->path, error);
    folder->names = ARENA_ARRAY(arena, const char *, (size_t)count);
    for (int i = 0; i < count; i++) {
        if (folder->names) folder->names[folder->name_count++] = arena_string(arena, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return arena_status(arena, error);
}

Status lake_folder_open(Job *job, const char *path, bool to_change, Arena *arena, LakeFolder *out, Error *error) {
    *out = (LakeFolder){path, .lock = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
    if (out->lock < 0) return errno == ENOENT ? SILT_OK : fail("open the folder", path, error);
    if (to_change) {
        TRY(take_lock(job, out, error));
        TRY(delete_dropped(out, arena, error));
    }
    return list_names(out, arena, error);
}

void lake_folder_close(LakeFolder *folder) {
    if (folder->lock >= 0) close(folder->lock);
    folder->lock = -1;
}

Status lake_folder_drop(const LakeFolder *folder, const char *name, Arena *arena, Error *error) {
    /* Without the flush, a power cut could bring the name back on a table that has lost some of its files. */
    if (renameat(folder->lock, name, folder->lock, DROPPED_NAME) != 0 || (fsync(folder->lock) != 0 && errno != EINVAL))
        return fail("remove the table", name, error);
    return delete_dropped(folder, arena, error);
}
