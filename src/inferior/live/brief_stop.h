/*
 * Attach to a running process, and stop it for as short a time as possible.
 *
 * A dry run, while the process runs, finds which memory the command will read.
 * The stop then copies that memory, and the command answers from the copy.
 */
#pragma once

#include "inferior/target.h"

/*
 * Read what the command will read. It is called for the dry run, and then again
 * during the stop, which it may end early with brief_stop_release.
 */
typedef void brief_stop_reader(struct target *target, bool dry_run);

/*
 * Attach TARGET to PID. Without MAY_STOP the process is never stopped. With
 * STOP_SCOPE_MEMORY nothing is copied: READER has only its dry run, and the
 * process stays stopped until this same thread calls brief_stop_release.
 */
bool brief_stop_attach(struct target *target, int pid, bool may_stop,
		       brief_stop_reader *reader, struct error *err);

/* Whether the process is stopped now. */
bool brief_stop_is_active(void);
void brief_stop_release(void);
