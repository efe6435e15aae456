/* Read the memory that a command will need, so that a brief stop copies it. */
#pragma once

#include "coro/runtime.h"

/* What it has learnt, for the command's own snapshot. */
extern struct runtime read_ahead_known;

/*
 * A brief_stop_reader. It reports no errors or warnings: the command will meet
 * the same problems itself, if they are still there.
 */
void read_ahead(struct target *target, bool dry_run);
