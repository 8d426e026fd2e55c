/* watcher.h: says when the files under a local folder are worth another look. It may say so needlessly, and it misses
 * what other machines write to a share, so its user also polls. The folder may vanish or be replaced.
 * Threads: watcher_is_being_written may come from many at once; the other calls stand alone. */
#pragma once

#include "store/store.h"

typedef struct Watcher Watcher;

/* Whether a change at this path matters. It may be called from many threads. */
typedef bool WatcherFilter(void *context, const char *path, bool is_folder);

/* Changes count from when this returns. Borrows the job. */
MUST_USE Status watcher_open(Job *job, const char *root, WatcherFilter *wants, void *context, Watcher **out,
                             Error *error);
void watcher_close(Watcher *watcher);

/* Returns once something has changed since the last wait, or a file that was being written may be finished, or
 * `timeout_ns` has passed; *out_changed is false in the last case. It fails only when the job is cancelled. */
MUST_USE Status watcher_wait(Watcher *watcher, int64_t timeout_ns, bool *out_changed, Error *error);
/* activity.h gives the rule. */
bool watcher_is_being_written(Watcher *watcher, const StoreObject *object);
/* Whether the system's limits leave some folders unwatched. */
bool watcher_is_partial(const Watcher *watcher);
