/* Opening one probe, and the probes of a plan's own events. */
#pragma once

#include "perf/collector/perf_fds.h"

/* What the first opening of a part has shown. */
struct verdict {
	bool known, failed;
	bool user_only, unsampled;
};

struct opener {
	struct perf_fds *probes;
	const struct plan *plan;
	struct table *table;
	struct verdict verdicts[EVENT_PARTS_MAX];
	int cpus[CPUS_MAX];
	size_t cpu_count;
	unsigned frequency;
};

/* Open PROBE, in LEADER's group if that is not NULL. NULL leaves errno set. */
struct probe *opener_add(struct opener *opener, struct perf_event_attr attr,
			 struct probe probe, const struct probe *leader);

/*
 * Open each event on each thread and CPU, asking for less where the kernel
 * refuses. The table gets the verdict on each, and the cause of a failure.
 */
bool opener_add_events(struct opener *opener);
