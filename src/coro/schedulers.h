/* Finding every scheduler of a runtime. */
#pragma once

#include "coro/runtime.h"

/*
 * Addresses, or offsets into a thread's block. One that is absent has no name.
 */
struct scheduler_variables {
	struct symbol vp, current, active;
};

/*
 * Fill RUNTIME->schedulers through the VARIABLES, or else through the
 * coroutines' shapes. On the way it infers the layout, if RUNTIME has none.
 */
bool schedulers_find(struct runtime *runtime,
		     const struct scheduler_variables *variables,
		     struct error *err);
