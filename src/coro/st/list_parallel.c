#include "coro/st/list_parallel.h"

#include "base/worker.h"
#include "coro/st/enumerate.h"

enum { COROUTINES_MIN = 2000 };

static void *run(void *argument)
{
	struct tail_reader *tail = argument;

	tail->ok = tail->walk(&tail->snapshot, &tail->scheduler, &tail->list, 0,
			      tail->wanted, IGNORE_ERROR);
	return NULL;
}

bool tail_reader_start(struct tail_reader *tail,
		       const struct snapshot *snapshot,
		       const struct scheduler *scheduler, uint64_t head)
{
	const struct target *target = snapshot->runtime.target;

	/* Only a plain core or process can be read by two threads. */
	if (scheduler->active < COROUTINES_MIN ||
	    target->kind == TARGET_REMOTE || target->memory->record_read ||
	    worker_cpu_count() < 2)
		return false;

	struct target *copy = malloc(sizeof(*copy));

	if (!copy)
		return false;
	*copy = *target;
	copy->warnings = &tail->warnings;
	target_clear_cache(copy);
	tail->scheduler = (struct scheduler){ .mid_change_known = true };
	snapshot_cache_init(&tail->cache, copy, NULL);
	tail->snapshot = snapshot_empty(&tail->cache);
	tail->snapshot.detail = snapshot->detail;
	tail->snapshot.runtime.layout = snapshot->runtime.layout;
	tail->snapshot.runtime.schedulers.items = &tail->scheduler;
	tail->list = list_walk_start(copy, head, LIST_BACKWARD);
	tail->wanted = scheduler->active / 2;
	if (worker_start(&tail->thread, run, tail, IGNORE_ERROR))
		return true;
	free(copy);
	return false;
}

uint64_t tail_reader_wait(struct tail_reader *tail)
{
	pthread_join(tail->thread, NULL);
	return tail->ok && tail->snapshot.coros.count == tail->wanted &&
			       !tail->snapshot.runtime.damaged &&
			       !tail->warnings.messages.count
		       ? tail->list.at
		       : 0;
}

/* The same site in SNAPSHOT's own cache. */
static struct site *import_site(struct snapshot *snapshot,
				const struct site *site)
{
	struct site *own = snapshot_site(snapshot, site->pc, site->exact);

	/* backtrace_take has cut this site's inlined frames: do so too. */
	if (own && site->places.list.count && site_places(own))
		source_places_cut(&own->places, coro_functions[FUNCTION_ENTRY]);
	return own;
}

static const struct stack *import_stack(struct snapshot *snapshot,
					const struct stack *stack)
{
	struct trace *trace = &snapshot->trace;

	trace->frames.count = 0;
	for (size_t i = 0; i < stack->depth; i++) {
		struct frame frame = { .site = import_site(snapshot,
							   stack->sites[i]) };

		if (!frame.site || !array_add(&trace->frames, frame))
			return NULL;
	}
	return stack_intern(&snapshot->cache->stacks, trace);
}

static bool import_coro(struct snapshot *snapshot,
			const struct snapshot *theirs, const void **stacks,
			struct coro *coro)
{
	size_t first_fd = snapshot->polled.count;

	snapshot_each_polled (polled, theirs, coro)
		if (!array_add(&snapshot->polled, *polled))
			return false;
	coro->first_fd = first_fd;
	if (!coro->stack)
		return true;

	const void **own = &stacks[coro->stack->number];

	if (coro->caller &&
	    !(coro->caller = snapshot_site(snapshot, coro->caller->pc,
					   coro->caller->exact)))
		return false;
	coro->stack = *own = *own ?: import_stack(snapshot, coro->stack);
	return coro->stack != NULL;
}

bool tail_reader_append(struct tail_reader *tail, struct snapshot *snapshot,
			struct scheduler *scheduler, struct error *err)
{
	enum { SHRINK_EVERY = 2048 };
	struct snapshot *theirs = &tail->snapshot;
	AUTO_FREE const void **stacks =
		calloc(tail->cache.stacks.count + 1, sizeof(*stacks));

	if (!stacks)
		return error_no_memory(err);
	snapshot->poll_checksum += theirs->poll_checksum;
	while (theirs->coros.count) {
		struct coro coro = theirs->coros.items[--theirs->coros.count];

		if (!import_coro(snapshot, theirs, stacks, &coro))
			return error_no_memory(err);
		if (!snapshot_append(snapshot, scheduler, &coro, err))
			return false;

		/*
		 * Shrink their array as ours grows, to keep the peak memory
		 * low.
		 */
		if (theirs->coros.count % SHRINK_EVERY == 1)
			theirs->coros.items =
				realloc(theirs->coros.items,
					theirs->coros.count * sizeof(coro))
					?: theirs->coros.items;
	}
	return true;
}

void tail_reader_fini(struct tail_reader *tail)
{
	struct target *copy = tail->snapshot.runtime.target;

	tail->snapshot.runtime.schedulers.items = NULL;
	snapshot_fini(&tail->snapshot);
	snapshot_cache_fini(&tail->cache);
	warnings_fini(&tail->warnings);
	free(copy);
}
