/*
 * From samples to rows.
 *
 * A count goes to the page of stack that its thread was on. Guard zones keep
 * two stacks from sharing one, and a reader that has a snapshot knows whose
 * each is. So we need not follow the target's coroutines as it runs, except
 * that the pages of one that exits become a row of its own.
 */
#pragma once

#include "coro/stack_shape.h"
#include "perf/collector/perf_fds.h"
#include "perf/collector/table_rows.h"

enum {
	ATTRIBUTION_ENDED_MAX =
		1 << 15, /* the rest are summed by start function */
};

/* A coroutine that has exited, and has yet to leave its stack. */
struct leaving {
	int tid;
	uint64_t sp;
	struct table_row *row;
};

/* A zeroed one, given its table in ROWS, is empty. */
struct attribution {
	struct rows rows;
	size_t ended;
	uint64_t smallest_stack;
	struct leaving leaving[PLAN_THREADS_MAX]; /* one at most for a thread */
	size_t leaving_count;
};

/* SAMPLE stands for its period of EVENT. */
void attribution_sample(struct attribution *tally, const struct sample *sample,
			unsigned event);

/* WATCH's thread is switching, and SAMPLE has its counters. */
void attribution_switch(struct attribution *tally, struct switch_group *watch,
			const struct sample *sample);

/* SAMPLE shows where WATCH's thread is. */
void attribution_locate(struct switch_group *watch,
			const struct sample *sample);

/* Give the running coroutine what WATCH has read since the last switch. */
void attribution_running(struct attribution *tally, struct switch_group *watch);

/* The coroutine SHAPE is exiting. STACK_SIZE is 0 if it is unknown. */
void attribution_exit(struct attribution *tally, const struct sample *sample,
		      const struct shape *shape, uint64_t stack_size);
