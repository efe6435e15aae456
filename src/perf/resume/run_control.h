/* What a debugger must offer for a stopped program to be run for a while. */
#pragma once

#include "base/error.h"
#include "perf/resume/breakpoints.h"

/* The thread that calls these is the program's tracer. */
struct run_control {
	/*
	 * Note the user's settings and selection, and fill TRAPS. From now on
	 * the program's signals reach it without a stop, except for those of a
	 * crash and of job control.
	 */
	bool (*begin)(struct traps *traps, struct error *err);

	/* Put all that back. A TID other than 0 is selected instead. */
	void (*end)(int tid);

	/*
	 * Run until something stops it, and set *TID to the thread that did, or
	 * to 0 if it has exited, or to -1 if only a thread has. Where *TID is
	 * given, ALONE runs only that one. SIGNAL is 0, SIGINT or SIGSTOP, and
	 * is passed to the thread that last stopped.
	 */
	bool (*resume)(int *tid, bool alone, int signal, struct error *err);

	/* Show what was said during the last run, and where it stopped. */
	void (*relay)(bool with_stop);

	/* Keep from the program the signal that has just stopped it. */
	bool (*drop_signal)(struct error *err);

	/*
	 * Stop on entry to and return from just these COUNT system calls.
	 * Unlike a breakpoint, that leaves nothing behind if the debugger dies.
	 */
	bool (*catch_syscalls)(const long *numbers, size_t count,
			       struct error *err);

	/*
	 * While PINNED, the debugger's breakpoints are in the program, and it
	 * does not write them again at each run. So we may take one out. When
	 * that ends, it reads the list of libraries afresh.
	 */
	bool (*pin_traps)(bool pinned, struct error *err);

	/* Turn off the user's breakpoints, and on again. */
	bool (*mute)(bool muted, struct error *err);

	/* We have changed a thread's registers, and perhaps its stack. */
	bool (*forget_registers)(struct error *err);

	/* Whether the user lets functions be called in the program. */
	bool (*may_call)(struct error *err);
};
