/*
 * Support for a GDB that is too old, such as CentOS 7's. Only the commands that
 * read the target work there, and they answer as the shell tool does.
 */
#pragma once

#include "commands/command.h"

/* It can evaluate expressions, but refuses to switch into a coroutine. */
extern const struct debugger gdb_old_debugger;

/* Fail, and say what is needed, unless such a GDB can run COMMAND. */
bool gdb_old_check(const struct command *command, struct error *err);

/*
 * Before GDB 8.3, `gdb -batch` exits with 0 even after an error. Make it exit
 * with 1 if our last command was not OK.
 */
void gdb_old_note_outcome(bool ok);
