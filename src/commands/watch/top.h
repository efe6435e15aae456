/* One interval of st_top: what the schedulers did, and who was busy. */
#pragma once

#include "commands/coro/coro_row.h"
#include "commands/coro/filter.h"
#include "commands/watch/watching.h"

enum top_grouping {
	TOP_BY_COROUTINE,
	TOP_BY_HANDLER,
	TOP_BY_STREAM,
	TOP_GROUPINGS
};
enum top_sort { TOP_SORT_RUN, TOP_SORT_WAITED, TOP_SORT_ID, TOP_SORTS };

struct top_coroutine {
	struct coro_row row;
	const char *handler;
	double run_percent; /* of its scheduler's time */
};

/* One line of the table: a coroutine, or a group. */
struct top_line {
	const struct top_coroutine *busiest;
	const char *key; /* of a group; NULL if its coroutines have none */
	size_t count;
	double run_percent;
	uint64_t waited_us; /* the longest; only with TOP_SORT_WAITED */
};

/* Zero it, and set WATCHING's request and the five choices. */
struct top {
	struct watching watching;
	uint64_t interval_ns;
	struct filter filter;
	enum top_grouping grouping;
	enum top_sort sort;
	char search[64]; /* keep only the coroutines whose line has this text */
	bool fills; /* in a small program, also list those that did not run */

	uint64_t began, duration_ns; /* of the interval */
	size_t states[CORO_STATE_UNKNOWN + 1];
	double ended_percent; /* in coroutines that have exited */
	ARRAY(struct top_coroutine) coroutines; /* busiest first */
	ARRAY(struct top_line) lines;
	struct map waits; /* since when we have seen each wait, by address */
};

bool top_init(struct top *top, struct error *err);
void top_fini(struct top *top);

/* End the interval, and describe it. This calls top_arrange. */
bool top_refresh(struct top *top, struct error *err);

/* Fill LINES from COROUTINES, by the grouping, the sort and the search. */
void top_arrange(struct top *top);

static inline double top_percent(uint64_t looks, uint64_t all_looks)
{
	return all_looks ? 100.0 * (double)looks / (double)all_looks : 0;
}

/* The lines above the table, and the table. A WIDTH of 0 has no limit. */
void top_write_summary(const struct top *top, unsigned width, struct text *out);
void top_write_table(const struct top *top, size_t first, size_t count,
		     unsigned width, struct text *out);
