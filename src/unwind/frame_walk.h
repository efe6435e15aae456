/* Stepping from frame to frame by each site's rules. */
#pragma once

#include "unwind/unwind.h"

/* As unwind, but only follow the rules: cross no gap and drop no bad frame. */
bool frame_walk(struct site_cache *sites, const struct regs *regs, bool exact,
		const struct stack_bounds *stack, struct trace *trace);
