/* Tells apart the coroutines that used one address in turn, and names them. */
#pragma once

#include "perf/pt/flow.h"

/* Give each slice of FLOW its lifetime. */
bool lifetimes_find(struct flow *flow, const struct capture *capture,
		    struct functions *functions, struct error *err);
