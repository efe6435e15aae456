/* From the counters as last read to the totals of events, threads and CPUs. */
#pragma once

#include "perf/collector/perf_fds.h"
#include "perf/collector/table_rows.h"

/*
 * HAS_CHILDREN says which threads of FDS have started other threads. The
 * counters of those include their children, so their rows are left to the
 * samples.
 */
void totals_update(struct perf_fds *fds, struct rows *rows,
		   const bool *has_children);
