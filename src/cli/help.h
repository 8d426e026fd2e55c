/* help.h: the help of the program and of a command, made from their rows. */
#pragma once

#include <stdio.h>

#include "command.h"

/* `commands` ends with NULL. */
void help_show_program(FILE *stream, const Command *const *commands);
void help_show_command(const Command *command);
