/* Running a stopped program for a bounded time, and what then stops it. */
#pragma once

#include "inferior/target.h"
#include "perf/resume/guard.h"
#include "perf/resume/run_control.h"
#include "perf/resume/stop_timer.h"

enum stop {
	STOP_TIME,	/* our alarm */
	STOP_SYSCALL,	/* one that the user or we have the debugger catch */
	STOP_JOB,	/* someone's SIGSTOP, which the program has taken */
	STOP_INTERRUPT, /* Ctrl-C */
	STOP_THREAD_GONE,
	STOP_TRAP,   /* a breakpoint of the user's */
	STOP_SIGNAL, /* one that the user wants to stop for */
	STOP_EXITED,
};

struct runner {
	const struct run_control *control; /* NULL until it has begun */
	int pid;
	int memory; /* its /proc/PID/mem, which fails after an exec */
	struct traps traps;
	struct guard guard;
	bool muted, pinned, has_run;

	/* Of the last run. */
	enum stop stop;
	int tid;

	/* A stop that is the user's: the program must stay there. 0 if none. */
	int kept_tid;
	bool exited, interrupted;

	/*
	 * It has taken someone's SIGSTOP. A debugger can run it all the same,
	 * and the kernel stops it at the detach, unless SIGCONT has come.
	 */
	bool job_stopped;
};

/* Take TARGET over from the user, and give it back. */
bool runner_begin(struct runner *runner, const struct run_control *control,
		  const struct target *target, struct error *err);
void runner_end(struct runner *runner);

/* Why the stopped TARGET must not be run, or true. */
bool runner_may_run(const struct target *target, struct error *err);

/* While MUTED, the program runs with no breakpoint in it. */
bool runner_mute(struct runner *runner, bool muted, struct error *err);

/*
 * Run only the thread TID, or all if it is 0, for at most ALARM's time. The
 * rest of ALARM is filled in here.
 */
bool runner_run(struct runner *runner, int tid, struct stop_timer alarm,
		struct error *err);

/* The last stop is not ours. Tell the user of it, and stay there. */
void runner_keep(struct runner *runner);
