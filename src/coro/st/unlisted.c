#include "coro/st/unlisted.h"

#include "base/interrupt.h"
#include "base/util.h"
#include "coro/st/enumerate.h"
#include "coro/st/mid_change.h"
#include "coro/st/schedulers.h"
#include "coro/st/shape_search.h"
#include "coro/st/structs.h"

#include <inttypes.h>

struct unlisted {
	struct snapshot *snapshot;
	struct map listed; /* the addresses that have been dealt with */
	struct map queued; /* to the scheduler in whose queue each is */
	ARRAY(struct coro) doubtful; /* main coroutines to be placed last */
	ARRAY(struct coro) suspect;  /* those without a sound stack record */
};

static void unlisted_fini(struct unlisted *strays)
{
	map_fini(&strays->listed, NULL);
	map_fini(&strays->queued, NULL);
	array_fini(&strays->doubtful);
	array_fini(&strays->suspect);
}

static bool note_queue(struct unlisted *strays, struct scheduler *scheduler,
		       enum field queue)
{
	struct runtime *runtime = &strays->snapshot->runtime;
	const uint16_t *at = runtime->layout.at;
	struct ring ring = ring_start(
		runtime->target, scheduler->address + at[queue], RING_FORWARD);

	while (!interrupt_pending &&
	       midway_ring_next(strays->snapshot, scheduler, &ring))
		if (!map_put(&strays->queued, ring.at - at[THREAD_LINKS],
			     scheduler))
			return false;
	if (ring.broken)
		runtime_warn_damage(
			runtime,
			"the %s of the scheduler at %#" PRIx64 " is broken",
			field_names[queue].member, scheduler->address);
	return true;
}

/* The scheduler that CORO's links lead to, or NULL. */
static struct scheduler *linked_scheduler(struct unlisted *strays,
					  const struct coro *coro)
{
	struct runtime *runtime = &strays->snapshot->runtime;
	struct scheduler *scheduler = map_get(&strays->queued, coro->address);

	return scheduler ? scheduler
			 : runtime_scheduler_at(
				   runtime,
				   coro_last_scheduler(runtime, coro->address));
}

/*
 * A main coroutine has no links until it is first woken. Its thread's own
 * data, and so its scheduler, lies just above its stack; the first thread's
 * does not, but that has the highest stack and takes what is left.
 */
static struct scheduler *nearest_without_main(struct runtime *runtime,
					      const struct coro *main)
{
	struct scheduler *nearest = NULL;

	array_each (scheduler, &runtime->schedulers) {
		/* Without _st_this_thread: it runs if no other does. */
		if (scheduler->has_main ||
		    (main->state == CORO_RUNNING &&
		     (scheduler->current || scheduler->has_running)))
			continue;
		if (!nearest ||
		    scheduler->address - main->sp < nearest->address - main->sp)
			nearest = scheduler;
	}
	return nearest;
}

/* The scheduler marks its choice as running just before it makes it current. */
static bool is_being_resumed(struct snapshot *snapshot,
			     struct scheduler *scheduler,
			     const struct coro *main)
{
	if (!scheduler->current || scheduler->has_main ||
	    !scheduler_is_mid_change(snapshot, scheduler))
		return false;

	const struct site *last = snapshot_site(snapshot, main->pc, false);

	return last && !site_is_in(last, coro_functions[FUNCTION_EXIT]);
}

/* One that has exited keeps the state "running". */
static struct scheduler *scheduler_of_main(struct unlisted *strays,
					   const struct coro *main)
{
	struct runtime *runtime = &strays->snapshot->runtime;
	struct scheduler *linked = linked_scheduler(strays, main);

	if (main->start || main->arg || main->state == CORO_STATE_UNKNOWN)
		return NULL;
	array_each (scheduler, &runtime->schedulers)
		if (scheduler->current == main->address)
			return scheduler;
	if (!linked)
		return coro_last_scheduler(runtime, main->address)
			       ? NULL
			       : nearest_without_main(runtime, main);
	return main->state != CORO_RUNNING ||
			       (!linked->current && !linked->has_running) ||
			       is_being_resumed(strays->snapshot, linked, main)
		       ? linked
		       : NULL;
}

/*
 * st_thread_create takes a stack, clears the struct on it, which gives it the
 * state "running", fills that in and only then queues it.
 */
static bool is_being_created(struct unlisted *strays, const struct coro *coro)
{
	struct runtime *runtime = &strays->snapshot->runtime;

	if (coro->state > CORO_RUNNABLE || coro->kind == CORO_IDLE ||
	    (coro->sp && coro->pc &&
	     coro_last_scheduler(runtime, coro->address)))
		return false;
	if (coro->state == CORO_RUNNING)
		return true;
	return !map_get(&strays->queued, coro->address) &&
	       runtime->schedulers.count > 1;
}

/*
 * One that has exited keeps its shape and the state "running". Its stack's
 * record is then on the free list, or has been freed and perhaps reused.
 */
static struct scheduler *scheduler_of_other(struct unlisted *strays,
					    const struct coro *coro)
{
	struct runtime *runtime = &strays->snapshot->runtime;
	struct scheduler *linked = linked_scheduler(strays, coro);
	struct coro_stack stack;

	if (!coro_read_stack(runtime, coro, &stack) || !stack.in_use)
		return coro->state == CORO_RUNNING ||
				       coro->state == CORO_STATE_UNKNOWN
			       ? NULL
			       : linked;
	if (is_being_created(strays, coro))
		return NULL;
	if (linked || runtime->schedulers.count == 1)
		return linked ? linked : runtime->schedulers.items;
	runtime_warn_damage(
		runtime,
		"some coroutines belong to no known scheduler, and are "
		"left out");
	return NULL;
}

/* By saved sp, and last those that have none. */
static int lowest_stack_first(const void *a, const void *b)
{
	return COMPARE(((const struct coro *)a)->sp - 1,
		       ((const struct coro *)b)->sp - 1);
}

static bool add(struct unlisted *strays, const struct coro *coro,
		struct error *err)
{
	struct scheduler *scheduler =
		coro->kind == CORO_MAIN ? scheduler_of_main(strays, coro)
					: scheduler_of_other(strays, coro);

	return !scheduler ||
	       snapshot_add(strays->snapshot, scheduler, coro, err);
}

/* What is left of one that has exited may be written over, into any state. */
static bool is_suspect(const struct unlisted *strays, const struct coro *coro)
{
	struct coro_stack stack;

	return coro->kind == CORO_USER &&
	       !map_get(&strays->queued, coro->address) &&
	       (!coro_read_stack(&strays->snapshot->runtime, coro, &stack) ||
		!stack.in_use);
}

/* So believe in those only where the others do not account for all. */
static bool add_suspects(struct unlisted *strays, struct error *err)
{
	const struct snapshot *snapshot = strays->snapshot;
	const struct target *target = snapshot->runtime.target;
	bool counted = true;
	int64_t lacking = 0;

	array_each (scheduler, &snapshot->runtime.schedulers) {
		counted &= scheduler->active != -1;
		lacking += scheduler->active;
	}
	array_each (coro, &snapshot->coros)
		lacking -=
			coro->kind != CORO_IDLE && coro->state != CORO_ZOMBIE;
	if (counted && lacking <= 0)
		return true;

	/* More likely the others are newer than the search. */
	if (target->running_while_read ||
	    (snapshot->runtime.search_is_old && !target->running_now))
		return true;
	array_each (coro, &strays->suspect)
		if (!add(strays, coro, err))
			return false;
	return true;
}

static bool consider(struct unlisted *strays, uint64_t address,
		     struct error *err)
{
	const struct runtime *runtime = &strays->snapshot->runtime;
	struct coro coro;

	if (!interrupt_check(err))
		return false;
	if (map_get(&strays->listed, address))
		return true;
	target_prefetch(runtime->target,
			address - strays->snapshot->usual_depth,
			address + coro_size_read(runtime));

	/* It may have exited since, and its memory be something else. */
	if ((runtime->search_is_old && !map_get(&strays->queued, address) &&
	     !coro_has_shape(runtime, address)) ||
	    !coro_read(&strays->snapshot->runtime, address, &coro))
		return true;
	if (!map_put(&strays->listed, address, strays))
		return error_no_memory(err);
	if (coro.kind == CORO_MAIN &&
	    (coro.state == CORO_RUNNING || !linked_scheduler(strays, &coro)))
		return array_add(&strays->doubtful, coro) ||
		       error_no_memory(err);
	if (is_suspect(strays, &coro))
		return array_add(&strays->suspect, coro) ||
		       error_no_memory(err);
	return add(strays, &coro, err);
}

bool unlisted_add(struct snapshot *snapshot, struct error *err)
{
	CLEANUP(unlisted_fini)
	struct unlisted strays = { .snapshot = snapshot };
	struct runtime *runtime = &snapshot->runtime;

	if (!search_shapes(runtime, err))
		return false;
	array_each (coro, &snapshot->coros)
		if (!map_put(&strays.listed, coro->address, snapshot))
			return error_no_memory(err);
	array_each (scheduler, &runtime->schedulers)
		if (!note_queue(&strays, scheduler, VP_RUN_Q) ||
		    !note_queue(&strays, scheduler, VP_ZOMBIE_Q))
			return error_no_memory(err);

	array_each (shape, &runtime->shapes)
		if (!consider(&strays, *shape, err))
			return false;

	/* Nothing counts zombies, so one without its shape would be lost. */
	for (size_t i = 0; i < strays.queued.capacity; i++)
		if (strays.queued.entries[i].value &&
		    !consider(&strays, strays.queued.entries[i].key, err))
			return false;

	array_sort(&strays.doubtful, lowest_stack_first);
	array_each (coro, &strays.doubtful)
		if (!add(&strays, coro, err))
			return false;
	return add_suspects(&strays, err);
}
