#include "coro/st/unlisted.h"

#include "base/interrupt.h"
#include "coro/st/enumerate.h"
#include "coro/st/mid_change.h"
#include "coro/st/schedulers.h"
#include "coro/st/shape_search.h"
#include "coro/st/structs.h"

struct unlisted {
	struct snapshot *snapshot;
	struct map listed; /* the addresses that have been dealt with */
	struct map queued; /* from an address to its queue's scheduler */
	ARRAY(struct coro) unplaced_mains; /* these are added last */
	ARRAY(struct coro) suspect; /* those without a sound stack record */
};

static void unlisted_fini(struct unlisted *unlisted)
{
	map_fini(&unlisted->listed, NULL);
	map_fini(&unlisted->queued, NULL);
	array_fini(&unlisted->unplaced_mains);
	array_fini(&unlisted->suspect);
}

static bool note_queue(struct unlisted *unlisted, struct scheduler *scheduler,
		       enum field queue)
{
	struct runtime *runtime = &unlisted->snapshot->runtime;
	const uint16_t *at = runtime->layout.at;
	struct list_walk list = list_walk_start(
		runtime->target, scheduler->address + at[queue], LIST_FORWARD);

	while (!interrupt_pending &&
	       scheduler_list_next(unlisted->snapshot, scheduler, &list))
		if (!map_put(&unlisted->queued, list.at - at[THREAD_LINKS],
			     scheduler))
			return false;
	if (list.broken)
		runtime_warn_damage(
			runtime,
			"the %s of the scheduler at %#" PRIx64 " is broken",
			field_names[queue].member, scheduler->address);
	return true;
}

/* The scheduler that CORO's links lead to, or NULL. */
static struct scheduler *linked_scheduler(struct unlisted *unlisted,
					  const struct coro *coro)
{
	struct runtime *runtime = &unlisted->snapshot->runtime;
	struct scheduler *scheduler = map_get(&unlisted->queued, coro->address);

	return scheduler
		       ?: runtime_scheduler_at(
				  runtime,
				  coro_last_scheduler(runtime, coro->address));
}

/*
 * Guess the scheduler of a main coroutine that has no links, because it was
 * never woken. A thread's scheduler is in its thread-local data, just above its
 * stack. The first thread is different, but it has the highest stack, so it
 * comes last and gets the scheduler that is left.
 */
static struct scheduler *nearest_without_main(struct runtime *runtime,
					      const struct coro *main)
{
	struct scheduler *nearest = NULL;

	array_each (scheduler, &runtime->schedulers) {
		/* It can be running only if no other coroutine is. */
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

/* NULL if MAIN has exited, in which case its state is still "running". */
static struct scheduler *scheduler_of_main(struct unlisted *unlisted,
					   const struct coro *main)
{
	struct runtime *runtime = &unlisted->snapshot->runtime;
	struct scheduler *linked = linked_scheduler(unlisted, main);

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
			       is_being_resumed(unlisted->snapshot, linked,
						main)
		       ? linked
		       : NULL;
}

/*
 * st_thread_create takes a stack, clears the struct on it, which gives it the
 * state "running", fills that in and only then queues it.
 */
static bool is_being_created(struct unlisted *unlisted, const struct coro *coro)
{
	struct runtime *runtime = &unlisted->snapshot->runtime;

	if (coro->state > CORO_RUNNABLE || coro->kind == CORO_IDLE ||
	    (coro->sp && coro->pc &&
	     coro_last_scheduler(runtime, coro->address)))
		return false;
	if (coro->state == CORO_RUNNING)
		return true;
	return !map_get(&unlisted->queued, coro->address) &&
	       runtime->schedulers.count > 1;
}

/*
 * NULL if CORO has exited. It then keeps its shape and the state "running", but
 * its stack's record is on the free list, or was freed and perhaps reused.
 */
static struct scheduler *scheduler_of_other(struct unlisted *unlisted,
					    const struct coro *coro)
{
	struct runtime *runtime = &unlisted->snapshot->runtime;
	struct scheduler *linked = linked_scheduler(unlisted, coro);
	struct coro_stack stack;

	if (!coro_read_stack(runtime, coro, &stack) || !stack.in_use)
		return coro->state == CORO_RUNNING ||
				       coro->state == CORO_STATE_UNKNOWN
			       ? NULL
			       : linked;
	if (is_being_created(unlisted, coro))
		return NULL;
	if (linked || runtime->schedulers.count == 1)
		return linked ?: runtime->schedulers.items;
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

static bool add(struct unlisted *unlisted, const struct coro *coro,
		struct error *err)
{
	struct scheduler *scheduler =
		coro->kind == CORO_MAIN ? scheduler_of_main(unlisted, coro)
					: scheduler_of_other(unlisted, coro);

	return !scheduler ||
	       snapshot_add(unlisted->snapshot, scheduler, coro, err);
}

/* CORO may be an exited coroutine that was overwritten with any state. */
static bool is_suspect(const struct unlisted *unlisted, const struct coro *coro)
{
	struct coro_stack stack;

	return coro->kind == CORO_USER &&
	       !map_get(&unlisted->queued, coro->address) &&
	       (!coro_read_stack(&unlisted->snapshot->runtime, coro, &stack) ||
		!stack.in_use);
}

/* Add the suspects only if the other coroutines fall short of the count. */
static bool add_suspects(struct unlisted *unlisted, struct error *err)
{
	const struct snapshot *snapshot = unlisted->snapshot;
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

	/* The missing ones were more likely created after the search. */
	if (target->running_while_read ||
	    (snapshot->runtime.search_is_old && !target->running_now))
		return true;
	array_each (coro, &unlisted->suspect)
		if (!add(unlisted, coro, err))
			return false;
	return true;
}

static bool consider(struct unlisted *unlisted, uint64_t address,
		     struct error *err)
{
	const struct runtime *runtime = &unlisted->snapshot->runtime;
	struct coro coro;

	if (!interrupt_check(err))
		return false;
	if (map_get(&unlisted->listed, address))
		return true;
	target_prefetch(runtime->target,
			address - unlisted->snapshot->usual_depth,
			address + coro_size_read(runtime));

	/* It may have exited since, and its memory be something else. */
	if ((runtime->search_is_old && !map_get(&unlisted->queued, address) &&
	     !coro_has_shape(runtime, address)) ||
	    !coro_read(runtime, address, &coro))
		return true;
	if (!map_put(&unlisted->listed, address, unlisted))
		return error_no_memory(err);
	if (coro.kind == CORO_MAIN &&
	    (coro.state == CORO_RUNNING || !linked_scheduler(unlisted, &coro)))
		return array_add(&unlisted->unplaced_mains, coro) ||
		       error_no_memory(err);
	if (is_suspect(unlisted, &coro))
		return array_add(&unlisted->suspect, coro) ||
		       error_no_memory(err);
	return add(unlisted, &coro, err);
}

bool unlisted_add(struct snapshot *snapshot, struct error *err)
{
	CLEANUP(unlisted_fini)
	struct unlisted unlisted = { .snapshot = snapshot };
	struct runtime *runtime = &snapshot->runtime;

	if (!search_shapes(runtime, err))
		return false;
	array_each (coro, &snapshot->coros)
		if (!map_put(&unlisted.listed, coro->address, snapshot))
			return error_no_memory(err);
	array_each (scheduler, &runtime->schedulers)
		if (!note_queue(&unlisted, scheduler, VP_RUN_Q) ||
		    !note_queue(&unlisted, scheduler, VP_ZOMBIE_Q))
			return error_no_memory(err);

	array_each (shape, &runtime->shapes)
		if (!consider(&unlisted, *shape, err))
			return false;

	/*
	 * Zombies are not counted, so take those in the queue, whatever their
	 * shape.
	 */
	for (size_t i = 0; i < unlisted.queued.capacity; i++)
		if (unlisted.queued.entries[i].value &&
		    !consider(&unlisted, unlisted.queued.entries[i].key, err))
			return false;

	array_sort(&unlisted.unplaced_mains, lowest_stack_first);
	array_each (coro, &unlisted.unplaced_mains)
		if (!add(&unlisted, coro, err))
			return false;
	return add_suspects(&unlisted, err);
}
