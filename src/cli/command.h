/* command.h: a command of the program, as a row that gives its parsing, its help and its work. */
#pragma once

#include "silt.h"

typedef enum { EXIT_DONE, EXIT_FAILED, EXIT_USAGE, EXIT_HELD } ExitStatus;

enum { OPERANDS_MAX = 2, EXAMPLES_MAX = 6 };

typedef struct {
    SiltRequest *request; /* Has the options that are the library's. */
    const char *operands[OPERANDS_MAX];
    bool json, help, watch;
} Arguments;

typedef struct {
    const char *name;
    SiltCommand id;
    const char *summary;
    const char *description;
    struct {
        const char *name, *help;
    } operands[OPERANDS_MAX];
    struct {
        const char *purpose, *arguments;
    } examples[EXAMPLES_MAX];
    /* Sets *out_exit when it succeeds. The caller shows a failure. */
    SiltStatus (*run)(const Arguments *arguments, ExitStatus *out_exit, SiltError *error);
} Command;

extern const Command sync_command, peek_command;
