/* What the runner needs from a debugger, to run a stopped program. */
#pragma once

#include "base/error.h"
#include "perf/resume/breakpoints.h"

/* These must be called on the thread that is the program's tracer. */
struct run_control {
	/*
	 * Save the user's settings and selection, and fill BREAKPOINTS. From
	 * now on only crash and job control signals stop the program.
	 */
	bool (*begin)(struct breakpoints *breakpoints, struct error *err);

	/* Restore what begin saved, but select thread TID unless it is 0. */
	void (*end)(int tid);

	/*
	 * Resume thread *TID, or the selected one if that is 0, and all others
	 * unless ALONE. Pass it SIGNAL: 0, SIGINT or SIGSTOP. Set *TID to the
	 * thread that stops, to 0 if the program exits, or to -1 if one thread
	 * exits.
	 */
	bool (*resume)(int *tid, bool alone, int signal, struct error *err);

	/* Show the debugger's output from the last run, and maybe the frame. */
	void (*show_output)(bool with_stop);

	/* Discard the signal that has just stopped the program. */
	bool (*drop_signal)(struct error *err);

	/*
	 * Stop on entry to and return from these COUNT system calls only.
	 * Unlike a breakpoint, this leaves nothing behind if the debugger dies.
	 */
	bool (*catch_syscalls)(const long *numbers, size_t count,
			       struct error *err);

	/*
	 * While PINNED, the debugger leaves its breakpoints inserted, and does
	 * not rewrite them for each run, so we can remove one without its
	 * knowledge. Unpinning makes it reread the list of libraries.
	 */
	bool (*pin_breakpoints)(bool pinned, struct error *err);

	/* Disable the user's breakpoints, or enable them again. */
	bool (*disable_breakpoints)(bool disabled, struct error *err);

	/* Call this after changing a thread's registers or stack. */
	bool (*flush_caches)(struct error *err);

	/* Fail if the user has forbidden function calls in the program. */
	bool (*may_call)(struct error *err);
};
