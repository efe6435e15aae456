/* Turns a flow's moves into calls, by keeping a stack for each coroutine. */
#pragma once

#include "perf/pt/flow.h"

/* Give each slice of FLOW its lifetime and its calls. Gaps get neither. */
bool call_tree_build(struct flow *flow, const struct capture *capture,
		     struct functions *functions, struct warnings *warnings,
		     struct error *err);
