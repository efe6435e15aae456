/*
 * A table's counts, scaled for multiplexing, and split by coroutine, start
 * function, thread, CPU and interval.
 */
#pragma once

#include "coro/snapshot.h"
#include "perf/collector/table.h"
#include "srs/srs.h"

enum split {
	BY_COROUTINE,
	BY_HANDLER,
	BY_STREAM,
	BY_START,
	BY_THREAD,
	BY_CPU,
	BY_INTERVAL,
	SPLITS,
};

/* The counts of one coroutine, start function, thread, CPU or interval. */
struct share {
	uint64_t key; /* an address, a start function, a tid, a CPU or a time */
	uint64_t tid, start, arg;
	bool is_interval; /* from SINCE_NS to KEY */
	uint64_t since_ns;
	uint64_t number; /* of coroutines */
	uint64_t switches;
	struct coro *coro; /* NULL unless it is alive */
	enum coro_kind kind;
	struct identity identity; /* left for the caller to fill */
	const char *handler; /* likewise; in a share of a stream, that stream */
	bool has_all_events; /* also those that cannot be sampled */
	uint64_t counts[TABLE_EVENTS_MAX];
};

struct shares {
	/* Busiest first; CPUs and intervals in order. */
	ARRAY(struct share) list;
	struct share unattributed; /* the totals, less the sum of LIST */
};

struct breakdown {
	const struct table *table;
	struct share total;
	struct share left_out; /* by breakdown_keep */
	size_t sort_event; /* the index of the event that rows are sorted by */
	struct shares by[SPLITS];
};

/*
 * SNAPSHOT, which may be NULL, tells which coroutine owns each stack. If it is
 * CURRENT, the coroutines that have counts are unwound. Otherwise it was taken
 * before the counting. Call breakdown_fini even after a failure.
 */
bool breakdown_init(struct breakdown *breakdown, const struct table *table,
		    struct snapshot *snapshot, bool current, struct error *err);
void breakdown_fini(struct breakdown *breakdown);

/* Keep only the living coroutines that CHOSEN has, by address. */
void breakdown_keep(struct breakdown *breakdown, const struct map *chosen);

/* Fill the splits by start function, handler and stream from the coroutines. */
void breakdown_group(struct breakdown *breakdown);

/* Add the numbers of PART to SUM. */
void breakdown_add(struct share *sum, const struct share *part);

/*
 * The percentage of its time that EVENT had a counter; 100 if no time passed.
 */
double breakdown_running_percent(const struct table_event *event);

/* Whether EVENT was counted at all. */
static inline bool breakdown_has_count(const struct table_event *event)
{
	return !event->error && (event->running_ns || !event->enabled_ns);
}

/* SHARE's count of the event at INDEX in the event's unit; NAN if unknown. */
double breakdown_value(const struct breakdown *breakdown,
		       const struct share *share, size_t index);
