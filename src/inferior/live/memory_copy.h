/*
 * A running process's memory as it was during one brief stop.
 *
 * A rehearsal, while it runs, notes what is read. The stop then copies just
 * that, in a few large calls, and adds what else a check turns out to need.
 */
#pragma once

#include "inferior/target.h"

/* Put one in front of TARGET's memory, and begin the rehearsal. */
bool memory_copy_install(struct target *target, struct error *err);

/* The rest are for a TARGET that has one. Make room for what was noted. */
bool memory_copy_prepare(struct target *target, struct error *err);

/* The process has stopped: copy that, and from now on keep all that is read. */
void memory_copy_take(struct target *target);

/* It runs again. What was not kept comes from the running process. */
void memory_copy_seal(struct target *target);
