/* Read the memory that a command will need, so that a brief stop copies it. */
#pragma once

#include "inferior/target.h"

/*
 * A brief_stop_reader. It reports no errors or warnings: the command will meet
 * the same problems itself, if they are still there.
 */
void read_ahead(struct target *target, bool dry_run);
