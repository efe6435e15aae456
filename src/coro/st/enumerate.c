#include "coro/st/enumerate.h"

#include "base/interrupt.h"
#include "coro/backtrace.h"
#include "coro/st/list.h"
#include "coro/st/mid_change.h"
#include "coro/st/running.h"
#include "coro/st/structs.h"
#include "coro/st/unlisted.h"
#include "coro/st/waits.h"

/*
 * Read CORO's frames in one call, and learn how much to read ahead for the next
 * coroutine. A system call costs about as much as copying a page, so read ahead
 * at most one page.
 */
static void prefetch_stack(struct snapshot *snapshot, const struct coro *coro)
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
	if (snapshot->coros.count == LIST_LENGTH_MAX)
		return error_set(
			err,
			"there are more than %d coroutines, which is past the limit",
			LIST_LENGTH_MAX);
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
		prefetch_stack(snapshot, added);
	if ((snapshot->detail & SNAPSHOT_WAITS) &&
	    !waits_read_poll(snapshot, added))
		return error_no_memory(err);
	return !(snapshot->detail & SNAPSHOT_STACKS) ||
	       backtrace_take(snapshot, added, err);
}

void snapshot_note_damage(struct snapshot *snapshot, struct damage damage)
{
	enum { DAMAGE_MAX = 64 };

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

static void sort_coroutines(struct snapshot *snapshot)
{
	size_t first = 0;

	array_sort(&snapshot->coros, by_scheduler_then_address);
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
	snapshot_each_of (coro, snapshot, scheduler) {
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
		 scheduler_is_mid_change(snapshot, scheduler)));
}

static void check_count(struct snapshot *snapshot, struct scheduler *scheduler)
{
	int64_t found;

	if (count_agrees(snapshot, scheduler, &found))
		return;
	snapshot_note_damage(
		snapshot,
		(struct damage){ .text = "a scheduler's count disagrees with "
					 "the coroutines that it has",
				 .detail = hash_mix(scheduler->active) + found,
				 .is_loss = scheduler->active > found });
	if (scheduler->active == -1 || scheduler->active == found)
		runtime_warn_damage(
			&snapshot->runtime,
			"the idle coroutine of the scheduler at %#" PRIx64
			" was not found",
			scheduler->address);
	else
		runtime_warn_damage(
			&snapshot->runtime,
			"the scheduler at %#" PRIx64 " counts %" PRId64
			" active coroutines, and %" PRId64 " were found",
			scheduler->address, scheduler->active, found);
}

/* It has been joined, and runs once more to clean up. */
static bool is_finished(struct snapshot *snapshot, const struct coro *coro)
{
	const struct site *last =
		coro->join_cond && coro->state <= CORO_RUNNABLE
			? snapshot_site(snapshot, coro->pc, false)
			: NULL;

	return last && site_is_in(last, coro_functions[FUNCTION_EXIT]);
}

/* A finished coroutine must not make up for a new one that we missed. */
static bool all_are_found(struct snapshot *snapshot)
{
	array_each (scheduler, &snapshot->runtime.schedulers) {
		int64_t found;

		if (!count_agrees(snapshot, scheduler, &found))
			return false;
		snapshot_each_of (coro, snapshot, scheduler)
			found -= is_finished(snapshot, coro);
		if (found < scheduler->active)
			return false;
	}
	return true;
}

/* If an earlier snapshot's search does not account for all, search again. */
static bool add_unlisted(struct snapshot *snapshot, struct error *err)
{
	struct runtime *runtime = &snapshot->runtime;

	if (!unlisted_add(snapshot, err))
		return false;
	sort_coroutines(snapshot);
	if (runtime->search_is_old && !runtime->target->running_now &&
	    !all_are_found(snapshot)) {
		runtime->searched = runtime->search_is_old = false;
		runtime->shapes.count = 0;
		return add_unlisted(snapshot, err);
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
	if (sound || (runtime->layout.has_list &&
		      (snapshot->detail & SNAPSHOT_TRUST_LIST)))
		return true;
	return add_unlisted(snapshot, err);
}

bool enumerate_coroutines(struct snapshot *snapshot, struct error *err)
{
	struct runtime *runtime = &snapshot->runtime;
	unsigned detail = snapshot->detail;

	if (!find_coroutines(snapshot, err) || !running_find(snapshot, err))
		return false;
	array_each (scheduler, &runtime->schedulers)
		if ((detail & SNAPSHOT_WAITS) &&
		    !(detail & SNAPSHOT_MEMORY_ONLY))
			scheduler->clock_at_stop =
				scheduler_clock_of_process(runtime, scheduler);
	if (detail & SNAPSHOT_STACKS)
		backtrace_report(snapshot, snapshot->coros.items,
				 snapshot->coros.count);

	/* With no list and no count, only the queues can show a loss. */
	bool unchecked = !runtime->layout.has_list &&
			 runtime->schedulers.items[0].active == -1;

	return (!(detail & SNAPSHOT_WAITS) && !unchecked) ||
	       waits_read(snapshot, err);
}
