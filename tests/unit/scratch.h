/* scratch.h: a temporary folder that is the current one while a test runs. */
#pragma once

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "check.h"

#define scratch_test(test) cmocka_unit_test_setup_teardown(test, scratch_enter, scratch_leave)

static inline int scratch_enter(void **state) {
    char path[] = P_tmpdir "/silt-test-XXXXXX";
    if (!mkdtemp(path) || chdir(path) != 0) return -1;
    umask(022);
    *state = getcwd(NULL, 0);
    return 0;
}

static inline int scratch_remove_entry(const char *path, const struct stat *info, int kind, struct FTW *place) {
    (void)info, (void)kind, (void)place;
    return remove(path);
}

static inline int scratch_remove(const char *path) { return nftw(path, scratch_remove_entry, 8, FTW_DEPTH | FTW_PHYS); }

static inline int scratch_leave(void **state) {
    int result = chdir("/") | scratch_remove(*state);
    free(*state);
    return result;
}

/* Overwrites the file in place, or creates it and the folders above it. */
static inline void scratch_write(const char *path, const char *content) {
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        char folder[512];
        snprintf(folder, sizeof folder, "%.*s", (int)(slash - path), path);
        mkdir(folder, 0777);
    }
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0666);
    assert_int_equal(write(file, content, strlen(content)), strlen(content));
    close(file);
}
