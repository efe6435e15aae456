/*
 * Watching a running process from outside. A thread of ours looks at each
 * scheduler about once a millisecond. It loads nothing, and needs no perf
 * events. It only collects: the caller does whatever needs debug information.
 */
#pragma once

#include "coro/watched.h"
#include "watch/lag.h"
#include "watch/stack_taker.h"
#include "watch/stall_detector.h"

/* The looks that found one coroutine running. */
struct run_count {
	uint64_t start, arg;
	uint64_t looks;
	uint32_t scheduler;
};

struct scheduler_load {
	uint64_t looks;
	uint64_t busy;	  /* looks that found it not waiting for events */
	uint64_t in_idle; /* those among them that found the idle coroutine */
	uint64_t rounds;  /* looks that found a new round */
	uint64_t lag_ns;  /* the largest */
};

struct watched_scheduler {
	struct watch *watch;
	int tid;
	struct stack_taker taker;
	struct scheduler_load load; /* of the last interval that was ended */

	/* Private. */
	struct scheduler_probe probe;
	struct thread_files files;
	struct stall_detector detector;
	struct scheduler_load counting;
	int64_t clock_to_ours; /* add it to the scheduler's clock; or 0 */
	uint64_t stack_due;    /* the lag at which to take the next stack */
	bool is_gone;
};

/* A stack from a stall in progress, or else a stall that has ended. */
struct watch_event {
	size_t scheduler;
	struct stack_sample *sample; /* the receiver frees it */
	uint64_t time, coroutine;    /* of the sample; COROUTINE may be 0 */
	struct stall stall;
};

typedef ARRAY(struct watch_event) watch_events;

struct watch_options {
	uint64_t threshold_ns; /* 0 if stalls are not wanted */
	bool takes_stacks;     /* of stalls */
	enum stop_method stop_method;
};

/* A zeroed one is empty. */
struct watch {
	struct watch_options options;
	struct runtime runtime; /* what the first snapshot has learnt */
	ARRAY(struct watched_scheduler) schedulers;
	uint64_t started;

	/* Private, but LAG may be read after watch_stop. */
	pthread_t thread;
	pthread_mutex_t lock; /* guards all that the thread writes */
	bool is_running, must_end, is_our_stop;
	struct lag lag;
	struct map runs;      /* struct run_count, by address */
	uint64_t ended_looks; /* at coroutines whose stacks were used again */
	watch_events events;
};

/*
 * Prepare to watch the schedulers of SNAPSHOT, whose target must outlive the
 * watch. Call watch_fini after a failure too.
 */
bool watch_init(struct watch *watch, const struct snapshot *snapshot,
		struct watch_options options, struct error *err);
void watch_fini(struct watch *watch);

bool watch_start(struct watch *watch, struct error *err);

/* End the looks, and with them any stall in progress. */
void watch_stop(struct watch *watch);

/* Whether every scheduler has gone, as when the program exits. */
bool watch_has_ended(struct watch *watch);

/* While this is set, the time for which the process does not run is ours. */
void watch_set_our_stop(struct watch *watch, bool is_our_stop);

/* Move the events so far into the empty OUT, oldest first. */
void watch_take_events(struct watch *watch, watch_events *out);

/* Whether some stall has passed the threshold, and is still going on. */
bool watch_is_stalled(struct watch *watch);

/* With STOP_BY_DEBUGGER: whether a stack needs a stop, and what to do in it. */
bool watch_wants_stop(struct watch *watch);
void watch_read_stopped(struct watch *watch);

/*
 * End an interval: set each scheduler's LOAD, and move the counts of coroutines
 * into the empty RUNS. Return the looks at those that are known to have ended.
 */
uint64_t watch_end_interval(struct watch *watch, struct map *runs);
