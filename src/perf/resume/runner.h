/*
 * Running a stopped program for a bounded time, and finding why it stopped.
 *
 * The debugger may be killed at any moment, and the program must then run on.
 * So:
 *
 * - A run ends with SIGSTOP or a caught system call, never a breakpoint.
 * - GDB's own breakpoint in the dynamic loader is removed during a run.
 * - A guard process removes what a killed GDB leaves behind (guard.h).
 * - Someone else's SIGSTOP is delivered, so that the kernel remembers it.
 * - No SIGSTOP of ours is still pending when the command ends.
 *
 * The order of the steps matters. The sabotage tests kill GDB at each of them.
 */
#pragma once

#include "inferior/target.h"
#include "perf/resume/guard.h"
#include "perf/resume/run_control.h"
#include "perf/resume/stop_timer.h"

/* In rising priority. Those from STOP_TRAP on are always shown to the user. */
enum stop {
	STOP_TIME,	/* our stop timer */
	STOP_SYSCALL,	/* a system call that the debugger catches */
	STOP_JOB,	/* someone else's SIGSTOP */
	STOP_INTERRUPT, /* Ctrl-C */
	STOP_THREAD_GONE,
	STOP_TRAP,   /* a breakpoint of the user's */
	STOP_SIGNAL, /* a signal that the debugger stops for */
	STOP_EXITED,
};

struct runner {
	const struct run_control *control; /* NULL until it has begun */
	int pid;
	int memory; /* its /proc/PID/mem, which fails after an exec */
	struct breakpoints breakpoints;
	struct guard guard;
	bool breakpoints_suspended, pinned, has_run;

	/* Why the last run stopped, and in which thread. */
	enum stop stop;
	int tid;

	/* The thread of a stop at which the program must stay, or 0. */
	int kept_tid;
	bool exited, interrupted;

	/*
	 * The program has received someone else's SIGSTOP. A debugger can still
	 * run it. The kernel stops it at the detach, unless SIGCONT comes
	 * first.
	 */
	bool job_stopped;
};

/* Take TARGET over from the user, and give it back. */
bool runner_begin(struct runner *runner, const struct run_control *control,
		  const struct target *target, struct error *err);
void runner_end(struct runner *runner);

/*
 * Fail if TARGET has stopped with a fatal signal, and so must not be resumed.
 */
bool runner_may_run(const struct target *target, struct error *err);

/* While SUSPENDED, the program runs with no breakpoint in it. */
bool runner_suspend_breakpoints(struct runner *runner, bool suspended,
				struct error *err);

/*
 * Run only thread TID, or all threads if it is 0, until TIMER fires or
 * something else stops it. This fills in TIMER's pid and tid.
 */
bool runner_run(struct runner *runner, int tid, struct stop_timer timer,
		struct error *err);

/* We did not cause the last stop. Show it to the user, and stay there. */
void runner_keep_stop(struct runner *runner);

/*
 * After a window: show the debugger's output, and keep a stop that is not ours.
 */
void runner_show_stop(struct runner *runner);

/* Why the window ended early, or NULL. */
const char *runner_why_early(const struct runner *runner);
