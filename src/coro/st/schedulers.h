/* Finding every scheduler of a runtime. */
#pragma once

#include "coro/runtime.h"

/*
 * Fill RUNTIME->schedulers through the VARIABLES, or else through the
 * coroutines' shapes. On the way it infers the layout, if RUNTIME has none.
 */
bool schedulers_find(struct runtime *runtime,
		     const struct scheduler_variables *variables,
		     struct error *err);
