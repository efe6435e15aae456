/* When a debugger stopped a process, which may be long before the command. */
#pragma once

#include "inferior/target.h"

struct stop_time {
	uint64_t real_us, monotonic_us;
};

/* When the thread TID of the live TARGET last ran. */
bool stop_time_find(const struct target *target, int tid,
		    struct stop_time *out);
