/* Stepping from frame to frame by each site's rules. */
#pragma once

#include "unwind/unwind.h"

/* As unwind, but the frames are all that the rules lead to, junk included. */
bool walk_frames(struct site_cache *sites, const struct regs *regs, bool exact,
		 const struct stack_bounds *stack, struct trace *trace);
