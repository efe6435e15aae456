/*
 * The guard is a child process that cleans up if the debugger is killed while
 * we run the program. A killed GDB leaves its breakpoints in the program. It
 * may also leave a SIGSTOP pending, which would freeze the whole process.
 */
#pragma once

#include "base/error.h"
#include "perf/resume/breakpoints.h"

/* A zeroed one has not been started. */
struct guard {
	int pid;
	int socket; /* when we die this closes, and the guard wakes */
};

/* Guard process PID, whose /proc/PID/mem is MEMORY. */
bool guard_start(struct guard *guard, int pid, int memory,
		 const struct breakpoints *breakpoints, struct error *err);
void guard_stop(struct guard *guard);

/* Someone else has sent SIGSTOP, so the guard must not send SIGCONT. */
void guard_note_job_stop(const struct guard *guard);
