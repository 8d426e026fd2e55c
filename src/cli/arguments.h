/* arguments.h: reads the words that follow a command. */
#pragma once

#include "command.h"

/* The library's options for the command, then the program's own; false past the last. */
bool arguments_option(const Command *command, size_t index, SiltOption *out);

/* `words` ends with NULL. It reads on after a mistake, so that --help and --json count wherever they stand, and
 * returns the first. The caller has opened out->request. */
SiltStatus arguments_read(const Command *command, char **words, Arguments *out, SiltError *error);

/* Fills `error`, and returns SILT_USAGE. */
__attribute__((format(printf, 2, 3))) SiltStatus usage_error(SiltError *error, const char *format, ...);
