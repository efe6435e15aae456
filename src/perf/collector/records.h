/* From the kernel's records to the table, or to the sinks of a recording. */
#pragma once

#include "perf/collector/attribution.h"
#include "perf/collector/collector.h"

struct records {
	const struct plan *plan;
	struct table *table;
	struct perf_fds *probes;
	struct collector_callbacks *host;
	struct plan_runtime runtime; /* the plan's, and what has been learnt */

	/* A watch covers its thread's samples until then. */
	uint64_t exact_until;
	uint64_t breakpoints_ns; /* what they have cost the target so far */
	bool has_children[PLAN_THREADS_MAX];
	struct attribution tally;
};

/* INTAKE starts zeroed, and needs no release. */
void records_init(struct records *intake, const struct plan *plan,
		  struct table *table, struct perf_fds *probes,
		  struct collector_callbacks *host);

/* Take the records that have come. */
void records_drain(struct records *intake);

/* Also read the counters, and bring the totals up to date. */
void records_settle(struct records *intake);
