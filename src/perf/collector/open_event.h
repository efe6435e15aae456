/* Opening one perf event, and all the events that a plan counts. */
#pragma once

#include "perf/collector/perf_fds.h"

/* What the first attempt to open a part of an event has shown. */
struct open_result {
	bool opened, failed;
	bool user_only, unsampled;
	bool device_done; /* add_devices has tried it */
};

struct opener {
	struct perf_fds *fds;
	const struct plan *plan;
	struct table *table;
	struct open_result results[EVENT_PARTS_MAX];
	int cpus[CPUS_MAX];
	size_t cpu_count;
	unsigned frequency;
};

/* Open PERF_FD, in the group of LEADER, if any. NULL leaves errno set. */
struct perf_fd *opener_add(struct opener *opener, struct perf_event_attr attr,
			   struct perf_fd perf_fd,
			   const struct perf_fd *leader);

/*
 * Open each event on each thread and CPU, and ask for less if the kernel
 * refuses. The table gets each event's error, and the cause of a failure.
 */
bool opener_add_events(struct opener *opener);
