#include "coro/snapshot.h"

#include "base/interrupt.h"
#include "base/util.h"
#include "coro/backtrace.h"
#include "coro/list.h"
#include "coro/running.h"
#include "coro/waits.h"

#include <inttypes.h>

bool snapshot_add(struct snapshot *snapshot, struct scheduler *scheduler,
		  const struct coro *coro, struct error *err)
{
	if (!interrupt_check(err))
		return false;
	if (!array_add(&snapshot->coros, *coro))
		return error_no_memory(err);

	struct coro *added = array_last(&snapshot->coros);

	added->scheduler = scheduler - snapshot->runtime.schedulers.items;
	scheduler->count++;

	/* The top of its stack has just been read along with the struct. */
	return !(snapshot->detail & SNAPSHOT_STACKS) ||
	       backtrace_take(snapshot, added, err);
}

/* The idle coroutine and those that have finished are not counted as active. */
static void check_count(struct snapshot *snapshot,
			const struct scheduler *scheduler)
{
	int64_t found = 0;

	for (size_t i = 0; i < scheduler->count; i++) {
		const struct coro *coro =
			&snapshot->coros.items[scheduler->first + i];

		found += coro->kind != CORO_IDLE && coro->state != CORO_ZOMBIE;
	}
	if (found < scheduler->active)
		caveats_missing(snapshot->runtime.target->caveats,
				"the scheduler at %#" PRIx64 " counts %" PRId64
				" active coroutines, and %" PRId64
				" were found",
				scheduler->address, scheduler->active, found);
}

bool snapshot_init(struct snapshot *snapshot, struct target *target,
		   unsigned detail, struct error *err)
{
	*snapshot =
		(struct snapshot){ .detail = detail, .sites.target = target };
	if (!runtime_init(&snapshot->runtime, target, err))
		return false;

	array_each (scheduler, &snapshot->runtime.schedulers) {
		scheduler->first = snapshot->coros.count;
		if (!list_read(snapshot, scheduler, err))
			return false;
		check_count(snapshot, scheduler);
	}
	if (!running_find(snapshot, err))
		return false;
	if (detail & SNAPSHOT_STACKS)
		backtrace_report(snapshot, snapshot->coros.items,
				 snapshot->coros.count);
	return !(detail & SNAPSHOT_WAITS) || waits_read(snapshot, err);
}

void snapshot_fini(struct snapshot *snapshot)
{
	trace_fini(&snapshot->trace);
	stack_pool_fini(&snapshot->stacks);
	site_cache_fini(&snapshot->sites);
	array_fini(&snapshot->fds);
	array_fini(&snapshot->coros);
	runtime_fini(&snapshot->runtime);
}

struct coro *snapshot_coro_at(struct snapshot *snapshot, uint64_t address)
{
	const struct runtime *runtime = &snapshot->runtime;
	struct coro *below = NULL;
	struct coro *above = NULL;

	/* A coroutine lies near the top of its stack, so only two can hold it.
	 */
	array_each (coro, &snapshot->coros) {
		if (coro->address <= address) {
			if (!below || coro->address > below->address)
				below = coro;
		} else if (!above || coro->address < above->address) {
			above = coro;
		}
	}
	if (below && address - below->address < runtime->layout.thread_size)
		return below;

	struct coro *near[] = { below, above };

	for (size_t i = 0; i < COUNT_OF(near); i++) {
		struct coro_stack stack;

		if (!near[i])
			continue;
		coro_read_stack(runtime, near[i], &stack);
		if (stack_holds(&stack.bounds, address))
			return near[i];
	}
	return NULL;
}
