/*
 * From frequent looks at one scheduler to its stalls.
 *
 * A turn is a time in which one coroutine has the thread, and the scheduler
 * does not look for events. A long turn is a stall. So is a long series of
 * short ones.
 */
#pragma once

#include "inferior/live/thread_state.h"

#include <stddef.h>

enum stall_cause {
	STALL_SPINNING,
	STALL_BLOCKED,
	STALL_STARVED,
	STALL_DESCHEDULED,
};

/* Times are those of clock_now. */
struct look {
	uint64_t time;
	uint64_t coroutine; /* that is running; 0 if unknown */
	uint64_t round;	    /* it changes when the scheduler looks for events */
	uint64_t round_began; /* 0 if unknown */
	bool is_idle;
	bool is_our_stop;	   /* we ourselves keep it from running */
	struct thread_state state; /* its cpu_ns may be 0, for unknown */
};

struct span {
	uint64_t start, length; /* LENGTH leaves out our own stops */
	uint64_t cpu_ns, blocked_ns;
	uint64_t unseen_ns; /* it may be this much longer: we looked too late */
	bool began_before;  /* the first look */
};

struct stall {
	struct span span;
	enum stall_cause cause;
	enum thread_activity activity; /* at its end */
	/*
	 * Who had the thread: one, or the two largest shares of a series; or 0.
	 */
	uint64_t coroutines[2];
	bool is_unfinished;
};

/* Zero it, and set the first three members. */
struct stall_detector {
	uint64_t threshold_ns;
	void (*report)(void *context, const struct stall *stall);
	void *context;

	struct look last;
	struct span turn;
	struct span series; /* the short turns just before TURN */
	struct turn_share {
		uint64_t coroutine, ns;
	} shares[8];	      /* the largest in SERIES */
	uint64_t lag_ns;      /* for how long it has not looked for events */
	uint64_t longest_gap; /* between looks, that could hide a stall */
};

void stall_detector_add(struct stall_detector *detector,
			const struct look *look);

/* Report a stall that is still going on. */
void stall_detector_finish(struct stall_detector *detector);

/* Whether the scheduler is waiting for events, as it should. */
static inline bool look_is_waiting(const struct look *look)
{
	return look->is_idle && look->state.activity == THREAD_IS_ASLEEP;
}

static inline bool look_is_stopped(const struct look *look)
{
	return look->state.activity == THREAD_IS_STOPPED ||
	       look->state.activity == THREAD_IS_FROZEN;
}

const char *stall_cause_name(enum stall_cause cause);
