/* Finding every scheduler of a runtime. */
#pragma once

#include "coro/runtime.h"

/*
 * Fill RUNTIME->schedulers from State Threads' variables, or else from a search
 * for coroutines. If RUNTIME has no layout yet, this infers one.
 */
bool schedulers_find(struct runtime *runtime, struct error *err);

/* NULL if no scheduler is at ADDRESS. */
struct scheduler *runtime_scheduler_at(struct runtime *runtime,
				       uint64_t address);
