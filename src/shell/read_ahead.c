#include "shell/read_ahead.h"

#include "coro/backtrace.h"
#include "inferior/live/brief_stop.h"
#include "inferior/live/memory_copy.h"

enum {
	ARGUMENT_SIZE = 256,
	USUAL_DEPTH_MAX = 16384,
	YOUNG_COUNT = 2000, /* the newest coroutines, which may come and go */
};

struct runtime read_ahead_known;

struct settled {
	uint64_t address, stack_record, sp;
};

/*
 * The old coroutines of the dry run, in the order of their list. For a listing
 * of stacks, the stop need not look closely at one that has not moved. It is
 * still the same coroutine, since a new one joins the list at its end. So its
 * stack's record is the same too, and is copied before the stop.
 */
static struct {
	ARRAY(struct settled) list;
	size_t next, skipped;
} settled;

static bool has_not_moved(const struct runtime *runtime, uint64_t address)
{
	enum { EXITS_MAX = 64 }; /* in a row */

	for (size_t at = settled.next;
	     at < MIN(settled.next + EXITS_MAX, settled.list.count); at++) {
		const struct settled *old = &settled.list.items[at];

		if (old->address != address)
			continue;
		settled.next = at + 1;
		if (!coro_is_parked_as(runtime, address, old->stack_record,
				       old->sp))
			return false;
		settled.skipped++;
		return true;
	}
	return false;
}

static bool may_settle(const struct snapshot *snapshot, const struct coro *coro)
{
	const struct scheduler *scheduler = snapshot_scheduler(snapshot, coro);

	return snapshot->runtime.target->stop_scope == STOP_SCOPE_STACKS &&
	       snapshot->runtime.layout.has_list && coro->kind == CORO_USER &&
	       snapshot_id(snapshot, coro) + YOUNG_COUNT <=
		       scheduler->first + scheduler->count;
}

/* Whether its frames lie between its sp and its struct. */
static bool has_plain_stack(const struct runtime *runtime,
			    const struct coro *coro, bool dry_run)
{
	struct coro_stack stack;

	if (coro->on_cpu || coro->kind == CORO_MAIN)
		return false;

	/* A wrong guess in the dry run only copies a little too much. */
	if (dry_run && coro->address - coro->sp <= USUAL_DEPTH_MAX) {
		coro_expect_stack(runtime, coro);
		return true;
	}
	return coro_read_stack(runtime, coro, &stack) &&
	       stack_holds(&stack.bounds, coro->sp);
}

/* False if its frames must be found by unwinding. */
static bool touch_stack(struct snapshot *snapshot, const struct coro *coro,
			bool dry_run)
{
	struct target *target = snapshot->runtime.target;
	bool settles = dry_run && may_settle(snapshot, coro);

	if (settles)
		memory_copy_record_steady(target, true);

	bool is_plain = has_plain_stack(&snapshot->runtime, coro, dry_run);

	if (settles)
		memory_copy_record_steady(target, false);
	if (!is_plain)
		return false;
	(dry_run ? target_expect : target_touch)(target, coro->sp,
						 coro->address);
	if (settles)
		(void)array_add(&settled.list,
				(struct settled){ coro->address,
						  coro->stack_record,
						  coro->sp });
	return true;
}

/* Read what the snapshot has not: the stacks, and the start arguments. */
static bool touch(struct snapshot *snapshot, bool dry_run)
{
	struct target *target = snapshot->runtime.target;
	bool has_zombies = false;

	if (target->stop_scope == STOP_SCOPE_STATES)
		return true;
	array_each (coro, &snapshot->coros)
		has_zombies |= coro->state == CORO_ZOMBIE;
	array_each (coro, &snapshot->coros) {
		bool has_argument = target->stop_scope == STOP_SCOPE_WAITS &&
				    coro->arg >= TARGET_BLOCK_SIZE;

		/*
		 * A zombie's argument is soon freed, and so are its partners'.
		 */
		if (has_argument && (dry_run || has_zombies))
			(dry_run ? target_prefetch : target_touch)(
				target, coro->arg, coro->arg + ARGUMENT_SIZE);
		if (!touch_stack(snapshot, coro, dry_run) &&
		    !backtrace_take(snapshot, coro, IGNORE_ERROR))
			return false;
	}
	return true;
}

/*
 * Whether a quick snapshot, with the coroutines that it left out, has them all.
 */
static bool is_whole(const struct snapshot *snapshot)
{
	int64_t missing = -(int64_t)(settled.skipped + snapshot->coros.count);

	array_each (scheduler, &snapshot->runtime.schedulers)
		missing += scheduler->active;
	return missing < 0 && !snapshot->runtime.damaged;
}

static bool take_snapshot(struct snapshot *snapshot,
			  struct snapshot_cache *cache, unsigned detail)
{
	cache->skips = settled.list.count ? has_not_moved : NULL;

	bool ok =
		snapshot_init(snapshot, cache,
			      detail | (cache->skips ? SNAPSHOT_TRUST_LIST : 0),
			      IGNORE_ERROR);

	/* What looks like damage may be a coroutine newer than the search. */
	if (!ok || (cache->skips ? is_whole(snapshot)
				 : !snapshot->runtime.damaged ||
					   !snapshot->runtime.search_is_old))
		return ok;
	cache->skips = NULL;
	read_ahead_known.searched = false;
	snapshot_fini(snapshot);
	return snapshot_init(snapshot, cache, detail, IGNORE_ERROR);
}

void read_ahead(struct target *target, bool dry_run)
{
	struct warnings *real = target->warnings;
	struct warnings dropped = { 0 };
	CLEANUP(snapshot_cache_fini) struct snapshot_cache cache;
	struct snapshot snapshot;
	unsigned detail =
		target->stop_scope == STOP_SCOPE_WAITS ? SNAPSHOT_WAITS : 0;

	if (dry_run) {
		runtime_fini(&read_ahead_known);
		read_ahead_known = (struct runtime){ 0 };
	}
	snapshot_cache_init(&cache, target, &read_ahead_known);
	target->warnings = &dropped;
	target->running_while_read = dry_run;
	detail |= dry_run ? SNAPSHOT_TRUST_LIST : SNAPSHOT_MEMORY_ONLY;
	if (take_snapshot(&snapshot, &cache, detail) &&
	    touch(&snapshot, dry_run) &&
	    target->stop_scope != STOP_SCOPE_MEMORY)
		runtime_keep(&read_ahead_known, &snapshot.runtime);
	if (!dry_run) {
		brief_stop_release();
		array_fini(&settled.list);
		settled.next = settled.skipped = 0;
	}
	target->warnings = real;
	target->running_while_read = false;
	snapshot_fini(&snapshot);
	warnings_fini(&dropped);
}
