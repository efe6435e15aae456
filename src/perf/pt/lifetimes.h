/* Telling apart the coroutines that have had one address, and naming them. */
#pragma once

#include "perf/pt/flow.h"

/* Give each slice of FLOW its life. False means no memory. */
bool lifetimes_find(struct flow *flow, const struct capture *capture,
		    struct functions *functions);
