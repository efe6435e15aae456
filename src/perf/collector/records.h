/* From the kernel's records to the table, or to the sinks of a recording. */
#pragma once

#include "perf/collector/collector.h"
#include "perf/collector/attribution.h"

struct intake {
	const struct plan *plan;
	struct table *table;
	struct probes *probes;
	struct collector_host *host;
	struct plan_runtime runtime; /* the plan's, and what has been learnt */

	/* A watch covers its thread's samples until then. */
	uint64_t exact_until;
	uint64_t breakpoints_ns; /* what they have cost the target so far */
	bool has_children[PLAN_THREADS_MAX];
	struct tally tally;
};

/* INTAKE starts zeroed, and needs no release. */
void intake_init(struct intake *intake, const struct plan *plan,
		 struct table *table, struct probes *probes,
		 struct collector_host *host);

/* Take the records that have come. */
void intake_drain(struct intake *intake);

/* Also read the counters, and bring the totals up to date. */
void intake_settle(struct intake *intake);
