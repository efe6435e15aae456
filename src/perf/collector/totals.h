/* From the counters as last read to the totals of events, threads and CPUs. */
#pragma once

#include "perf/collector/perf_fds.h"
#include "perf/collector/table_rows.h"

/*
 * HAS_CHILDREN says which of the probes' threads have started others. Their
 * counters then hold those too, so their rows stay as the samples have them.
 */
void totals_update(struct perf_fds *probes, struct rows *rows,
		   const bool *has_children);
