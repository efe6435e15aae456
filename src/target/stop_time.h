/* When a debugger stopped a process. The user may have been typing since. */
#pragma once

#include "target/target.h"

/* How long ago the thread TID of the live TARGET last ran. */
bool stop_time_ago(const struct target *target, int tid, uint64_t *ago_ns);
