/*
 * What works in a GDB that is too old, such as CentOS 7's: the commands that
 * only read, with the answers that the shell tool gives.
 */
#pragma once

#include "commands/command.h"

/* It evaluates expressions, and says why it cannot switch. */
extern const struct debugger gdb_old_debugger;

/* Fail, and say what is needed, unless such a GDB can run COMMAND. */
bool gdb_old_check(const struct command *command, struct error *err);

/*
 * Before 8.3, `gdb -batch` exits with 0 whatever has failed. Have it exit with
 * 1 if the last of our commands was not OK.
 */
void gdb_old_note_outcome(bool ok);
