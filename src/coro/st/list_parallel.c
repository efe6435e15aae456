#include "coro/st/list_parallel.h"

#include "base/util.h"
#include "base/worker.h"
#include "coro/st/enumerate.h"

#include <sched.h>

enum {
	COROUTINES_MIN = 2000
};

static void *run(void *argument)
{
	struct half *half = argument;
	struct error ignored;

	half->ok = half->walk(&half->snapshot, &half->scheduler, &half->ring, 0,
			      half->wanted, &ignored);
	return NULL;
}

static bool has_second_cpu(void)
{
	cpu_set_t allowed;

	return sched_getaffinity(0, sizeof(allowed), &allowed) == 0 &&
	       CPU_COUNT(&allowed) > 1;
}

bool half_start(struct half *half, const struct snapshot *snapshot,
		const struct scheduler *scheduler, uint64_t head)
{
	const struct target *target = snapshot->runtime.target;
	struct error ignored;

	/* Only a plain core or process can be read by two threads. */
	if (scheduler->active < COROUTINES_MIN ||
	    target->kind == TARGET_REMOTE || target->memory->record_read ||
	    !has_second_cpu())
		return false;

	struct target *copy = malloc(sizeof(*copy));

	if (!copy)
		return false;
	*copy = *target;
	copy->warnings = &half->warnings;
	target_clear_cache(copy);
	half->scheduler = (struct scheduler){ .mid_change_known = true };
	snapshot_cache_init(&half->cache, copy, NULL);
	half->snapshot = snapshot_empty(&half->cache);
	half->snapshot.detail = snapshot->detail;
	half->snapshot.runtime.layout = snapshot->runtime.layout;
	half->snapshot.runtime.schedulers.items = &half->scheduler;
	half->ring = ring_start(copy, head, RING_BACKWARD);
	half->wanted = scheduler->active / 2;
	if (worker_start(&half->thread, run, half, &ignored))
		return true;
	free(copy);
	return false;
}

uint64_t half_wait(struct half *half)
{
	pthread_join(half->thread, NULL);
	return half->ok && half->snapshot.coros.count == half->wanted &&
			       !half->snapshot.runtime.damaged &&
			       !half->warnings.messages.count
		       ? half->ring.at
		       : 0;
}

/* The same site in SNAPSHOT's own cache. */
static struct site *adopt_site(struct snapshot *snapshot,
			       const struct site *site)
{
	struct site *own = snapshot_site(snapshot, site->pc, site->exact);

	/* Its places are read this early only to be cut. */
	if (own && site->places.list.count && site_places(own))
		source_places_cut(&own->places, coro_functions[FUNCTION_ENTRY]);
	return own;
}

static const struct stack *adopt_stack(struct snapshot *snapshot,
				       const struct stack *stack)
{
	struct trace *trace = &snapshot->trace;

	trace->frames.count = 0;
	for (size_t i = 0; i < stack->depth; i++) {
		struct frame frame = { .site = adopt_site(snapshot,
							  stack->sites[i]) };

		if (!frame.site || !array_add(&trace->frames, frame))
			return NULL;
	}
	return stack_intern(&snapshot->cache->stacks, trace);
}

static bool adopt(struct snapshot *snapshot, const struct snapshot *theirs,
		  const void **stacks, struct coro *coro)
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
	coro->stack = *own = *own ?: adopt_stack(snapshot, coro->stack);
	return coro->stack != NULL;
}

bool half_append(struct half *half, struct snapshot *snapshot,
		 struct scheduler *scheduler, struct error *err)
{
	enum {
		SHRINK_EVERY = 2048
	};
	struct snapshot *theirs = &half->snapshot;
	AUTO_FREE const void **stacks =
		calloc(half->cache.stacks.count + 1, sizeof(*stacks));

	if (!stacks)
		return error_no_memory(err);
	snapshot->poll_checksum += theirs->poll_checksum;
	while (theirs->coros.count) {
		struct coro coro = theirs->coros.items[--theirs->coros.count];

		if (!adopt(snapshot, theirs, stacks, &coro))
			return error_no_memory(err);
		if (!snapshot_append(snapshot, scheduler, &coro, err))
			return false;

		/* So as not to hold them all twice. */
		if (theirs->coros.count % SHRINK_EVERY == 1)
			theirs->coros.items =
				realloc(theirs->coros.items,
					theirs->coros.count * sizeof(coro))
					?: theirs->coros.items;
	}
	return true;
}

void half_fini(struct half *half)
{
	struct target *copy = half->snapshot.runtime.target;

	half->snapshot.runtime.schedulers.items = NULL;
	snapshot_fini(&half->snapshot);
	snapshot_cache_fini(&half->cache);
	warnings_fini(&half->warnings);
	free(copy);
}
