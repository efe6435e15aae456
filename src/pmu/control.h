/* What a debugger must offer for a stopped program to be run for a while. */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

/* The thread that calls these is the program's tracer. */
struct control {
	/*
	 * Note the user's settings and selection. From now on the program's
	 * signals reach it without a stop, but for SIGNAL and those of a crash.
	 */
	bool (*begin)(int signal, struct error *err);

	/* Put all that back. A TID other than 0 is selected instead. */
	void (*end)(int tid);

	/*
	 * Run until something stops it, and set *TID to the thread that did, or
	 * to 0 if it has exited, or to -1 if only a thread has. Where *TID is
	 * given, ALONE runs only that one. SIGNAL, if not 0, is passed to the
	 * thread that last stopped.
	 */
	bool (*resume)(int *tid, bool alone, int signal, struct error *err);

	/* Show what was said during the last run, and where it stopped. */
	void (*relay)(bool with_stop);

	/* Keep from the program the signal that has just stopped it. */
	bool (*drop_signal)(struct error *err);

	/* Have breakpoints of ours at just these COUNT addresses. */
	bool (*break_at)(const uint64_t *addresses, size_t count,
			 struct error *err);

	/* Turn off the user's breakpoints, and on again. */
	bool (*mute)(bool muted, struct error *err);

	/* We have changed a thread's registers, and perhaps its stack. */
	bool (*forget_registers)(struct error *err);

	/* Whether the user lets functions be called in the program. */
	bool (*may_call)(void);
};
