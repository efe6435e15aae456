/* A command's help, from its entry in the table. */
#pragma once

#include "commands/command.h"

/* It does not end with a newline. */
void help_write_usage(const struct command *command, struct text *out);

void help_write_options(const struct option *options, struct text *out);
void help_write(const struct command *command, struct text *out);

void help_write_summary(const struct command *command, struct text *out);

/*
 * Such a line for each command, without those that need GDB unless IN_DEBUGGER.
 */
void help_write_commands(bool in_debugger, struct text *out);
