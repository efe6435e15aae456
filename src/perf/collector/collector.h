/*
 * The loop that carries out a plan. It is the same in the agent's thread,
 * inside the target, and in a thread of ours outside it.
 */
#pragma once

#include "perf/collector/plan.h"
#include "perf/collector/sample.h"
#include "perf/collector/table.h"

/* How the collector's thread talks to the code that started it. */
struct collector_callbacks {
	/* The table has started counting, answered a request, or expired. */
	void (*report)(struct collector_callbacks *callbacks);

	/* For a recording: these get the samples, and the table does not. */
	void (*sample)(struct collector_callbacks *callbacks,
		       const struct sample *sample, unsigned event);
	void (*exit)(struct collector_callbacks *callbacks,
		     const struct sample *sample, const struct shape *shape);

	/* Whether a debugger may stop the whole program during a report. */
	bool report_may_stop;

	int wake_fd; /* an eventfd that announces a request, or -1 */
};

/*
 * Count until the plan's duration is over or the table requests a stop. On
 * return all resources are released, and the table's state is done or failed.
 */
void collector_run(const struct plan *plan, struct table *table,
		   struct collector_callbacks *callbacks);
