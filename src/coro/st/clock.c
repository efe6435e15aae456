/* What time it is for a program, on the clock of its scheduler. */
#include "coro/runtime.h"
#include "inferior/live/stop_time.h"

/* A scheduler whose last reading is older than this uses some other clock. */
static const uint64_t AGE_MAX_US = UINT64_C(400) * 24 * 3600 * 1000000;

/* The error in our estimate of the time of the stop. */
static const uint64_t ERROR_US = 1000000;

/* With st_set_utime_function, it could be any clock. */
static bool has_own_clock(const struct runtime *runtime)
{
	struct symbol symbol;
	uint64_t function;

	return runtime->module &&
	       module_symbol_named(runtime->module, "_st_utime", &symbol) &&
	       !symbol.thread_local &&
	       target_read_word(runtime->target, symbol.address, &function) &&
	       function;
}

uint64_t scheduler_clock_of_process(const struct runtime *runtime,
				    const struct scheduler *scheduler)
{
	struct stop_time stop;

	if (!scheduler->thread || !scheduler->clock || has_own_clock(runtime) ||
	    !stop_time_find(runtime->target, scheduler->thread->tid, &stop))
		return 0;

	const uint64_t times[] = { stop.real_us, stop.monotonic_us };

	for (size_t i = 0; i < COUNT_OF(times); i++)
		if (times[i] + ERROR_US - scheduler->clock < AGE_MAX_US)
			return times[i] > scheduler->clock ? times[i]
							   : scheduler->clock;
	return 0;
}

uint64_t scheduler_clock_of_core(const struct runtime *runtime,
				 const struct scheduler *scheduler)
{
	uint64_t written = runtime->target->core_mtime_us;

	return written && written - scheduler->clock < AGE_MAX_US &&
			       !has_own_clock(runtime)
		       ? written
		       : 0;
}
