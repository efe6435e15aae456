/* Loading the agent into a live program, and unloading it. */
#pragma once

#include "coro/snapshot.h"
#include "perf/collector/plan.h"
#include "perf/collector/table.h"
#include "perf/resume/runner.h"

/* Whether we may open events that the live TARGET may not. */
bool inject_would_see_less(const struct target *target);

/*
 * Start a helper that waits to carry out PLAN. ANCHOR is the agent that is
 * there already, or is zeroed, and is brought up to date. After a failure the
 * program is as it was, and ERR has the reason.
 */
bool inject_load(struct runner *runner, struct snapshot *snapshot,
		 const struct plan *plan, struct table_anchor *anchor,
		 struct error *err);

/* Free the table, and unload the agent unless it was preloaded. */
bool inject_unload(struct runner *runner, struct snapshot *snapshot,
		   const struct table_anchor *anchor, struct error *err);
