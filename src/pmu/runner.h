/* Running a stopped program for a bounded time, and what then stops it. */
#pragma once

#include "pmu/alarm.h"
#include "pmu/control.h"
#include "target/target.h"

enum stop {
	STOP_TIME,	/* our alarm */
	STOP_HELPER,	/* the agent's report */
	STOP_TRAP,	/* a breakpoint, ours or the user's */
	STOP_INTERRUPT, /* Ctrl-C */
	STOP_SIGNAL,	/* one that the user wants to stop for */
	STOP_THREAD_GONE,
	STOP_EXITED,
};

struct runner {
	const struct control *control; /* NULL until it has begun */
	int pid;
	int signal; /* one that the program ignores, or 0 */

	/* Of the last run. */
	enum stop stop;
	int tid;

	/* A stop that is the user's: the program must stay there. 0 if none. */
	int kept_tid;
	bool exited, interrupted;
};

/* Take TARGET over from the user, and give it back. */
bool runner_begin(struct runner *runner, const struct control *control,
		  const struct target *target, struct error *err);
void runner_end(struct runner *runner);

/* Why the stopped TARGET must not be run, or true. */
bool runner_may_run(const struct target *target, struct error *err);

/*
 * Run only the thread TID, or all if it is 0, for at most ALARM's time. The
 * rest of ALARM is filled in here.
 */
bool runner_run(struct runner *runner, int tid, struct alarm alarm,
		struct error *err);

/* The last stop is not ours. Tell the user of it, and stay there. */
void runner_keep(struct runner *runner);

/* Whether thread TID has the helper's name. */
bool runner_is_helper(int tid);
