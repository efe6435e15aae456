/*
 * What time it is for a stopped program. State Threads reads its clock only
 * between coroutines, so its last reading may be long ago.
 */
#pragma once

#include "coro/runtime.h"

/* The moment of the stop on SCHEDULER's clock, or 0 if that is unknown. */
uint64_t scheduler_clock_of_process(const struct runtime *runtime,
				    const struct scheduler *scheduler);
