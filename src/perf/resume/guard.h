/*
 * A process that cleans up after the debugger, should that be killed while we
 * run the program. GDB then leaves its breakpoints in the program, and may
 * leave a SIGSTOP on its way to a thread, which would freeze the whole process.
 */
#pragma once

#include "base/error.h"
#include "perf/resume/breakpoints.h"

/* A zeroed one has not been started. */
struct guard {
	int pid;
	int socket; /* it hears of our death when this is closed */
};

/* Guard process PID, whose /proc/PID/mem is MEMORY. */
bool guard_start(struct guard *guard, int pid, int memory,
		 const struct traps *traps, struct error *err);
void guard_stop(struct guard *guard);

/* Someone else has stopped the program, so it is to stay stopped. */
void guard_note_job_stop(const struct guard *guard);
