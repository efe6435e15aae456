/* From a flow's moves to its calls, on a stack for each coroutine. */
#pragma once

#include "perf/pt/flow.h"

/* Give each named slice of FLOW its life and its calls. */
bool call_tree_build(struct flow *flow, const struct capture *capture,
		     struct functions *functions, struct warnings *warnings,
		     struct error *err);
