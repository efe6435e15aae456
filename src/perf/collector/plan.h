/*
 * What a collector is to do. It holds no pointers, so that it can be copied
 * into a target.
 *
 * All of this folder also runs inside the target, as part of the agent. So it
 * needs only libc, and never calls malloc.
 */
#pragma once

#include "coro/functions.h"
#include "coro/stack_shape.h"
#include "perf/collector/table.h"
#include "perf/event/cpus.h"
#include "perf/event/event.h"

enum {
	PLAN_THREADS_MAX = 4096 /* a collector refuses a program with more */
};

enum plan_mode {
	MODE_EXACT,  /* read the counters at each switch */
	MODE_SAMPLE, /* each event samples the stack pointer */
	MODE_AUTO,   /* exact, until that costs too much */
};

struct plan_event {
	char name[EVENT_NAME_MAX + 1];
	char unit[EVENT_UNIT_MAX + 1];
	double scale;
	unsigned group;
	bool user_only, kernel_only;
	bool is_aux; /* it has no parts; see struct plan_aux */
	int absent;  /* an errno, where it has no parts */
};

struct plan_part {
	unsigned event;
	struct event_part how;
};

/* Where State Threads is in the target. What is unknown is 0. */
struct plan_runtime {
	uint64_t switch_at; /* code that runs on a stack that is being left */
	uint64_t exit_at;   /* the same, for a coroutine that exits */
	struct shape_layout layout;

	/* The threads to follow in exact mode; all if there are none. */
	int schedulers[PLAN_THREADS_MAX];
	unsigned scheduler_count;
};

/* For samples with stacks. Zeroed for counting. */
struct plan_recording {
	uint64_t regs_mask;
	unsigned stack_size;
	uint64_t frequency, period; /* with neither, it depends on the event */
};

/* A device that writes to an AUX ring: Intel PT or Arm SPE. */
struct plan_aux {
	struct event_part how;
	uint64_t privileged; /* config bits to drop if we lack privilege */
	uint64_t period;
	bool user_only, kernel_only;
	bool is_unmarked; /* we cannot read its clock, so no marks */

	uint64_t aux_history_size; /* a power of two */
	bool keeps_first;	   /* stop when the history is full */
	uint64_t switches;	   /* stop after so many; 0 for no limit */

	int tids[TABLE_AUX_THREADS_MAX];
	unsigned tid_count; /* 0 if there is no such device */
};

struct plan {
	int pid;
	bool system_wide;
	bool some_cpus; /* only those in CPUS */
	struct cpus cpus;
	enum plan_mode mode;
	uint64_t duration_ns, interval_ns; /* 0 for none */
	int lowest_fd; /* leave lower descriptors to the process */
	struct plan_runtime runtime;
	struct plan_recording recording;
	struct plan_aux aux;

	unsigned event_count, part_count;
	struct plan_event events[EVENTS_MAX];
	struct plan_part parts[EVENT_PARTS_MAX];
};

/* What is counted unless the user says otherwise. */
#define PLAN_DEFAULT_EVENTS                                                    \
	"task-clock,page-faults,context-switches,cycles,instructions"
