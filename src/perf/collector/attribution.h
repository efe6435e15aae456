/*
 * Attributing samples to the rows of the table.
 *
 * A count goes to the page of stack that its thread was on. Guard zones ensure
 * that two stacks never share a page, and a reader with a snapshot knows which
 * coroutine owns each page. So the collector need not track coroutines while
 * the target runs. The exception is a coroutine that exits: its pages are
 * merged into one row, since its stack may be reused.
 */
#pragma once

#include "coro/stack_shape.h"
#include "perf/collector/perf_fds.h"
#include "perf/collector/table_rows.h"

enum {
	ATTRIBUTION_ENDED_MAX =
		1 << 15, /* the rest are summed by start function */
};

/* A coroutine that has exited, but is still running on its stack. */
struct exiting {
	int tid;
	uint64_t sp;
	struct table_row *row;
};

/* Start with a zeroed one, and set ROWS.table. */
struct attribution {
	struct rows rows;
	size_t ended;
	uint64_t smallest_stack;
	struct exiting exiting[PLAN_THREADS_MAX]; /* one at most for a thread */
	size_t exiting_count;
};

/* Add SAMPLE's period to the count of EVENT. */
void attribution_sample(struct attribution *attribution,
			const struct sample *sample, unsigned event);

/* GROUP's thread is switching coroutines, and SAMPLE has its counters. */
void attribution_switch(struct attribution *attribution,
			struct switch_group *group,
			const struct sample *sample);

/* Remember from SAMPLE which stack GROUP's thread is on. */
void attribution_locate(struct switch_group *group,
			const struct sample *sample);

/* Add what GROUP has counted since the last switch to the running coroutine. */
void attribution_running(struct attribution *attribution,
			 struct switch_group *group);

/* The coroutine SHAPE is exiting. STACK_SIZE is 0 if it is unknown. */
void attribution_exit(struct attribution *attribution,
		      const struct sample *sample, const struct shape *shape,
		      uint64_t stack_size);
