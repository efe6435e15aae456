/* A table's counts, scaled and shared out in each way that can be shown. */
#pragma once

#include "coro/snapshot.h"
#include "perf/collector/table.h"
#include "srs/identity.h"

/* In the order of the choices of --by. */
enum split {
	BY_COROUTINE,
	BY_START,
	BY_THREAD,
	BY_CPU,
	BY_INTERVAL,
	SPLITS,
};

struct share {
	uint64_t key; /* an address, a start function, a tid, a CPU or a time */
	uint64_t tid, start, arg;
	uint64_t number; /* of coroutines */
	uint64_t switches;
	struct coro *coro; /* NULL unless it is alive */
	enum coro_kind kind;
	struct identity identity; /* left for the caller to fill */
	bool has_all_events; /* it has the events that are not sampled too */
	uint64_t counts[TABLE_EVENTS_MAX];
};

struct shares {
	/* Busiest first; CPUs and intervals in order. */
	ARRAY(struct share) list;
	struct share unattributed; /* what the totals have beyond them */
};

struct breakdown {
	const struct table *table;
	struct share total;
	size_t sort_event; /* the event that rows are ranked by */
	struct shares by[SPLITS];
};

/*
 * SNAPSHOT, which may be NULL, names the stacks. If it is CURRENT, the
 * coroutines that have a share are unwound. Otherwise it is from before the
 * window. BREAKDOWN needs breakdown_fini after a failure too.
 */
bool breakdown_init(struct breakdown *breakdown, const struct table *table,
		    struct snapshot *snapshot, bool current, struct error *err);
void breakdown_fini(struct breakdown *breakdown);

/* Add the numbers of PART to SUM. */
void breakdown_add(struct share *sum, const struct share *part);

/* The share of the time that EVENT had a counter. It is 100 if none passed. */
double breakdown_running_percent(const struct table_event *event);

/* Whether EVENT was counted at all. */
static inline bool breakdown_has_count(const struct table_event *event)
{
	return !event->error && (event->running_ns || !event->enabled_ns);
}

/* Whether SHARE's count of the event at INDEX is known. */
bool breakdown_knows(const struct breakdown *breakdown,
		     const struct share *share, size_t index);

/* That count in the event's own unit, or NAN. */
double breakdown_value(const struct breakdown *breakdown,
		       const struct share *share, size_t index);
