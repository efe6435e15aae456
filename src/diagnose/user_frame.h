/* Which frame of a stack tells the user what the coroutine is doing. */
#pragma once

#include "unwind/stacks.h"

struct user_frame {
	const struct site *site; /* NULL for an empty stack */
	const struct source_place *place;
};

/*
 * Find the innermost frame that is not in State Threads, in a thin wrapper of
 * it, or in a system library. Of a parked coroutine of SRS, prefer one outside
 * its protocol layers. If there is none, return the outermost frame.
 */
struct user_frame user_frame_find(const struct stack *stack);

/* Whether SITE is in a system library, a sanitizer, a PLT or no module. */
bool user_frame_is_system(const struct site *site);
