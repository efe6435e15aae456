/* Loading the agent into a live program, and unloading it. */
#pragma once

#include "coro/snapshot.h"
#include "perf/collector/plan.h"
#include "perf/collector/table.h"
#include "perf/resume/runner.h"

/* Whether we have perf privileges that the live TARGET lacks. */
bool inject_lacks_privileges(const struct target *target);

/*
 * Load the agent, and start its helper thread, which waits to carry out PLAN.
 * ANCHOR is that of an agent already loaded, or else zeroed. It is updated.
 * After a failure the program is unchanged.
 */
bool inject_load(struct runner *runner, struct snapshot *snapshot,
		 const struct plan *plan, struct table_anchor *anchor,
		 struct error *err);

/* Free the table, and unload the agent unless it was preloaded. */
bool inject_unload(struct runner *runner, struct snapshot *snapshot,
		   const struct table_anchor *anchor, struct error *err);
