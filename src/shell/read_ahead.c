#include "shell/read_ahead.h"

#include "coro/backtrace.h"
#include "inferior/live/brief_stop.h"

struct runtime read_ahead_known;

/* Read what the snapshot has not: the stacks, and the start arguments. */
static bool touch(struct snapshot *snapshot, bool dry_run, struct error *err)
{
	enum { ARGUMENT_SIZE = 256 };
	struct target *target = snapshot->runtime.target;

	if (target->stop_scope == STOP_SCOPE_STATES)
		return true;

	/* A zombie's argument is soon freed, and so are its partners'. */
	bool has_zombies = false;

	array_each (coro, &snapshot->coros)
		has_zombies |= coro->state == CORO_ZOMBIE;
	array_each (coro, &snapshot->coros) {
		struct coro_stack stack;

		if (dry_run && coro->arg >= TARGET_BLOCK_SIZE)
			target_prefetch(target, coro->arg,
					coro->arg + ARGUMENT_SIZE);
		else if (has_zombies && coro->arg >= TARGET_BLOCK_SIZE)
			target_touch(target, coro->arg,
				     coro->arg + ARGUMENT_SIZE);
		if (!coro->on_cpu &&
		    coro_read_stack(&snapshot->runtime, coro, &stack) &&
		    stack_holds(&stack.bounds, coro->sp)) {
			if (!dry_run ||
			    coro->address - coro->sp > TARGET_PREFETCH_MAX / 2)
				target_touch(target, coro->sp, coro->address);
		} else if (!backtrace_take(snapshot, coro, err)) {
			return false;
		}
	}
	return true;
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

	bool ok = snapshot_init(&snapshot, &cache, detail, IGNORE_ERROR);

	/* What looks like damage may be a coroutine newer than the search. */
	if (ok && snapshot.runtime.damaged && snapshot.runtime.search_is_old) {
		read_ahead_known.searched = false;
		snapshot_fini(&snapshot);
		ok = snapshot_init(&snapshot, &cache, detail, IGNORE_ERROR);
	}
	if (ok && touch(&snapshot, dry_run, IGNORE_ERROR) &&
	    target->stop_scope != STOP_SCOPE_MEMORY)
		runtime_keep(&read_ahead_known, &snapshot.runtime);
	if (!dry_run)
		brief_stop_release();
	target->warnings = real;
	target->running_while_read = false;
	snapshot_fini(&snapshot);
	warnings_fini(&dropped);
}
