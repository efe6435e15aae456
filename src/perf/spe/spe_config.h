/* From an event such as `arm_spe_0/load_filter=1/` to a plan. */
#pragma once

#include "inferior/target.h"
#include "perf/collector/plan.h"

/* Whether EVENT is of an SPE device, which this machine may lack. */
bool spe_config_matches(const struct event *event);

/* Make PLAN sample only with EVENT, at the period in PLAN->recording. */
bool spe_config_plan(struct plan *plan, const struct event *event,
		     struct error *err);

/* Make that PLAN sample the threads of TARGET. */
void spe_config_set_threads(struct plan *plan, const struct target *target,
			    struct warnings *warnings);
