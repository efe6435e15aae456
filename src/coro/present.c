#include "coro/present.h"

#include "base/clock.h"
#include "base/util.h"
#include "target/core.h"
#include "target/stop_time.h"

/* No program keeps a coroutine running, or all of them waiting, for longer. */
static const uint64_t AGE_MAX_US = UINT64_C(400) * 24 * 3600 * 1000000;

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

static uint64_t microseconds(struct timespec time)
{
	return time.tv_sec * UINT64_C(1000000) + time.tv_nsec / 1000;
}

uint64_t present_of_process(const struct runtime *runtime,
			    const struct scheduler *scheduler)
{
	static const clockid_t clocks[] = { CLOCK_REALTIME, CLOCK_MONOTONIC };
	uint64_t ago_ns;

	if (runtime->target->kind != TARGET_PROCESS || !scheduler->thread ||
	    !scheduler->clock || has_own_clock(runtime) ||
	    !stop_time_ago(runtime->target, scheduler->thread->tid, &ago_ns))
		return 0;
	for (size_t i = 0; i < COUNT_OF(clocks); i++) {
		struct timespec time;

		clock_gettime(clocks[i], &time);

		uint64_t age = microseconds(time) - scheduler->clock;

		if (age < AGE_MAX_US)
			return scheduler->clock +
			       (age > ago_ns / 1000 ? age - ago_ns / 1000 : 0);
	}
	return 0;
}

uint64_t present_of_core(const struct runtime *runtime,
			 const struct scheduler *scheduler)
{
	struct stat status;

	if (runtime->target->kind != TARGET_CORE || has_own_clock(runtime) ||
	    fstat(core_descriptor(runtime->target), &status) != 0 ||
	    microseconds(status.st_mtim) - scheduler->clock >= AGE_MAX_US)
		return 0;
	return microseconds(status.st_mtim);
}
