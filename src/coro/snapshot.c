#include "coro/snapshot.h"

#include "base/interrupt.h"
#include "base/util.h"
#include "coro/backtrace.h"
#include "coro/st/clock.h"
#include "coro/st/list.h"
#include "coro/st/mid_change.h"
#include "coro/st/running.h"
#include "coro/st/unlisted.h"
#include "coro/st/waits.h"

#include <inttypes.h>

/* One call more costs as much as a page more, so only that much is a bet. */
static void focus_on_stack(struct snapshot *snapshot, const struct coro *coro)
{
	uint64_t depth = coro->address - coro->sp;

	if (coro->kind == CORO_MAIN ||
	    depth > TARGET_PREFETCH_MAX - LAYOUT_STRUCT_MAX)
		return;
	target_prefetch(snapshot->runtime.target, coro->sp,
			coro->address + coro_size_read(&snapshot->runtime));
	if (depth <= snapshot->usual_depth)
		snapshot->usual_depth -= (snapshot->usual_depth - depth) / 64;
	else if (depth < TARGET_BLOCK_SIZE)
		snapshot->usual_depth = depth;
}

bool snapshot_append(struct snapshot *snapshot, struct scheduler *scheduler,
		     const struct coro *coro, struct error *err)
{
	if (!interrupt_check(err))
		return false;
	if (snapshot->coros.count == RING_MAX)
		return error_set(err,
				 "there are more than %d coroutines, which is "
				 "past the limit",
				 RING_MAX);
	if (!array_add(&snapshot->coros, *coro))
		return error_no_memory(err);

	struct coro *added = array_last(&snapshot->coros);

	added->scheduler = scheduler - snapshot->runtime.schedulers.items;
	scheduler->count++;
	scheduler->has_main |= coro->kind == CORO_MAIN;
	scheduler->has_running |= coro->state == CORO_RUNNING;
	return true;
}

bool snapshot_add(struct snapshot *snapshot, struct scheduler *scheduler,
		  const struct coro *coro, struct error *err)
{
	if (!snapshot_append(snapshot, scheduler, coro, err))
		return false;

	struct coro *added = array_last(&snapshot->coros);

	if (snapshot->detail & (SNAPSHOT_STACKS | SNAPSHOT_WAITS))
		focus_on_stack(snapshot, added);
	if ((snapshot->detail & SNAPSHOT_WAITS) &&
	    !waits_read_poll(snapshot, added))
		return error_no_memory(err);
	return !(snapshot->detail & SNAPSHOT_STACKS) ||
	       backtrace_take(snapshot, added, err);
}

void snapshot_note(struct snapshot *snapshot, struct damage damage)
{
	enum {
		DAMAGE_MAX = 64
	};

	if (snapshot->damage.count < DAMAGE_MAX)
		(void)array_add(&snapshot->damage, damage);
}

static int by_scheduler_then_address(const void *left, const void *right)
{
	const struct coro *a = left;
	const struct coro *b = right;

	return a->scheduler != b->scheduler
		       ? COMPARE(a->scheduler, b->scheduler)
		       : COMPARE(a->address, b->address);
}

static void set_ranges(struct snapshot *snapshot)
{
	size_t first = 0;

	array_each (scheduler, &snapshot->runtime.schedulers) {
		scheduler->first = first;
		first += scheduler->count;
	}
}

/*
 * Whether what was found agrees with _st_active_count, which leaves out the
 * idle coroutine and those that have finished. One that has finished may still
 * be runnable or running, to clean up. A new one is counted just before it can
 * be found.
 */
static bool count_agrees(struct snapshot *snapshot, struct scheduler *scheduler,
			 int64_t *found)
{
	int64_t parked = 0;
	size_t idle = 0;

	*found = 0;
	for (size_t i = 0; i < scheduler->count; i++) {
		const struct coro *coro =
			&snapshot->coros.items[scheduler->first + i];
		bool counts =
			coro->kind != CORO_IDLE && coro->state != CORO_ZOMBIE;

		idle += coro->kind == CORO_IDLE;
		*found += counts;
		parked += counts && coro->state > CORO_RUNNABLE;
	}
	if (idle != 1 || scheduler->active == -1)
		return idle == 1;
	return parked <= scheduler->active &&
	       (scheduler->active <= *found ||
		(scheduler->active == *found + 1 &&
		 snapshot->runtime.layout.has_list &&
		 midway_is(snapshot, scheduler)));
}

static void check_count(struct snapshot *snapshot, struct scheduler *scheduler)
{
	struct warnings *warnings = snapshot->runtime.target->warnings;
	int64_t found;

	if (count_agrees(snapshot, scheduler, &found))
		return;
	snapshot_note(
		snapshot,
		(struct damage){ .text = "a scheduler's count disagrees with "
					 "the coroutines that it has",
				 .detail = hash_mix(scheduler->active) + found,
				 .is_loss = scheduler->active > found });
	if (scheduler->active == -1 || scheduler->active == found)
		warnings_add_damage(
			warnings,
			"the idle coroutine of the scheduler at %#" PRIx64
			" was not found",
			scheduler->address);
	else
		warnings_add_damage(
			warnings,
			"the scheduler at %#" PRIx64 " counts %" PRId64
			" active coroutines, and %" PRId64 " were found",
			scheduler->address, scheduler->active, found);
}

/* It has been joined, and runs once more to clean up. */
static bool is_finished(struct snapshot *snapshot, const struct coro *coro)
{
	const struct site *last =
		coro->term && coro->state <= CORO_RUNNABLE
			? site_get(&snapshot->sites, coro->pc, false)
			: NULL;

	return last && site_is_in(last, "st_thread_exit");
}

/* One that has finished must not stand in for a new one that we lack. */
static bool all_are_found(struct snapshot *snapshot)
{
	array_each (scheduler, &snapshot->runtime.schedulers) {
		int64_t found;

		if (!count_agrees(snapshot, scheduler, &found))
			return false;
		for (size_t i = 0; i < scheduler->count; i++)
			found -= is_finished(
				snapshot,
				&snapshot->coros.items[scheduler->first + i]);
		if (found < scheduler->active)
			return false;
	}
	return true;
}

/* Where earlier shapes do not account for all, search again. */
static bool add_strays(struct snapshot *snapshot, struct error *err)
{
	struct runtime *runtime = &snapshot->runtime;

	if (!unlisted_add(snapshot, err))
		return false;
	array_sort(&snapshot->coros, by_scheduler_then_address);
	set_ranges(snapshot);
	if (runtime->shapes_are_old && !runtime->target->running_now &&
	    !all_are_found(snapshot)) {
		runtime->searched = runtime->shapes_are_old = false;
		runtime->shapes.count = 0;
		return add_strays(snapshot, err);
	}
	array_each (scheduler, &runtime->schedulers)
		check_count(snapshot, scheduler);
	return true;
}

/* Memory is searched only where the lists do not account for everything. */
static bool find_coroutines(struct snapshot *snapshot, struct error *err)
{
	struct runtime *runtime = &snapshot->runtime;
	bool sound = runtime->layout.has_list;

	array_each (scheduler, &runtime->schedulers) {
		bool whole = false;
		int64_t found;

		scheduler->first = snapshot->coros.count;
		if (runtime->layout.has_list &&
		    !list_read(snapshot, scheduler, &whole, err))
			return false;
		sound &= whole && count_agrees(snapshot, scheduler, &found);
	}
	if (sound ||
	    (runtime->layout.has_list && (snapshot->detail & SNAPSHOT_HASTY)))
		return true;
	return add_strays(snapshot, err);
}

/* Some frame will be where a thread has stopped, which is in the C library. */
static void unpack_ahead(const struct target *target)
{
	array_each (thread, &target->threads) {
		const struct module *module =
			target_module_at(target, thread->regs.value[REG_PC]);

		if (module && module->debug)
			image_prefetch_dwarf(module->debug);
	}
}

bool snapshot_init(struct snapshot *snapshot, struct target *target,
		   unsigned detail, struct error *err)
{
	*snapshot =
		(struct snapshot){ .detail = detail, .sites.target = target };
	if (!runtime_init(&snapshot->runtime, target, err))
		return false;
	if ((detail & SNAPSHOT_STACKS) && (detail & SNAPSHOT_ALL_FRAMES))
		unpack_ahead(target);
	if (!find_coroutines(snapshot, err))
		return false;
	if (!running_find(snapshot, err))
		return false;
	array_each (scheduler, &snapshot->runtime.schedulers)
		if ((detail & SNAPSHOT_WAITS) && !(detail & SNAPSHOT_CHECK))
			scheduler->present = scheduler_clock_of_process(
				&snapshot->runtime, scheduler);
	if (detail & SNAPSHOT_STACKS)
		backtrace_report(snapshot, snapshot->coros.items,
				 snapshot->coros.count);

	/* With no count to check against, the queues may still show a loss. */
	bool unchecked = !snapshot->runtime.layout.has_list &&
			 snapshot->runtime.schedulers.items[0].active == -1;

	return (!(detail & SNAPSHOT_WAITS) && !unchecked) ||
	       waits_read(snapshot, err);
}

void snapshot_fini(struct snapshot *snapshot)
{
	trace_fini(&snapshot->trace);
	stack_pool_fini(&snapshot->stacks);
	site_cache_fini(&snapshot->sites);
	array_fini(&snapshot->polled);
	array_fini(&snapshot->damage);
	array_fini(&snapshot->coros);
	runtime_fini(&snapshot->runtime);
}

struct coro *snapshot_coro_at(struct snapshot *snapshot, uint64_t address)
{
	const struct runtime *runtime = &snapshot->runtime;
	struct coro *below = NULL;
	struct coro *above = NULL;

	/*
	 * A coroutine lies near the top of its stack, so only two can hold it.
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

/* A scheduler whose memory is missing has no clock. */
bool snapshot_time_left(const struct snapshot *snapshot,
			const struct coro *coro, int64_t *out)
{
	const struct scheduler *scheduler = snapshot_scheduler(snapshot, coro);

	*out = (int64_t)(coro->due - (scheduler->present ?: scheduler->clock));
	return coro->has_timeout && scheduler->clock;
}
