/* Handling the kernel's records: they go to the table, or to a recording. */
#pragma once

#include "perf/collector/attribution.h"
#include "perf/collector/collector.h"

struct records {
	const struct plan *plan;
	struct table *table;
	struct perf_fds *fds;
	struct collector_callbacks *callbacks;
	struct plan_runtime
		runtime; /* the plan's, with a layout learnt since */

	/*
	 * Until this time, a switch_group counts in place of its thread's
	 * samples.
	 */
	uint64_t exact_until;
	uint64_t breakpoints_ns; /* what breakpoints have cost the target */
	bool has_children[PLAN_THREADS_MAX];
	struct attribution attribution;
};

/* RECORDS starts zeroed, and needs no release. */
void records_init(struct records *records, const struct plan *plan,
		  struct table *table, struct perf_fds *fds,
		  struct collector_callbacks *callbacks);

/* Take the records that have come. */
void records_drain(struct records *records);

/* Also read the counters, and bring the totals up to date. */
void records_update_totals(struct records *records);
