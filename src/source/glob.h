/* glob.h: paths against patterns. *, ? and [...] match within one name, and ** matches any number of folders. */
#pragma once

#include <stdbool.h>

bool glob_matches(const char *pattern, const char *path, bool ignore_case);
/* Whether some path inside `folder` could match. */
bool glob_reaches_into(const char *pattern, const char *folder);
