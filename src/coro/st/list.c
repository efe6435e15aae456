#include "coro/st/list.h"

#include "coro/st/enumerate.h"
#include "coro/st/list_parallel.h"
#include "coro/st/mid_change.h"
#include "coro/st/structs.h"

#include <inttypes.h>

/* Add what RING reaches before the link STOP, until it has seen MOST. */
static bool walk(struct snapshot *snapshot, struct scheduler *scheduler,
		 struct ring *ring, uint64_t stop, size_t most,
		 struct error *err)
{
	struct runtime *runtime = &snapshot->runtime;
	unsigned link = runtime->layout.at[THREAD_TLINK];

	ring->above = coro_size_read(runtime) - link;
	for (ring->below = link;
	     ring->count < most &&
	     midway_ring_next(snapshot, scheduler, ring) && ring->at != stop;
	     ring->below = link + snapshot->usual_depth) {
		uint64_t address = ring->at - link;
		struct coro coro;

		if (!coro_read(runtime, address, &coro))
			runtime_warn_damage(runtime,
					    "the memory of coroutine %#" PRIx64
					    " is missing",
					    address);
		else if (!snapshot_add(snapshot, scheduler, &coro, err))
			return false;
	}
	return true;
}

/* If the two halves do not meet, as with a wrong count, we have read it all. */
static bool walk_forward(struct snapshot *snapshot, struct scheduler *scheduler,
			 struct ring *ring, struct error *err)
{
	struct half half = { .walk = walk };

	if (!half_start(&half, snapshot, scheduler, ring->head))
		return walk(snapshot, scheduler, ring, 0, SIZE_MAX, err);

	bool ok = walk(snapshot, scheduler, ring, 0, half.wanted, err);
	uint64_t middle = half_wait(&half);

	if (ok && ring->count == half.wanted && !ring->broken) {
		uint64_t before = ring->at;

		ok = walk(snapshot, scheduler, ring, middle, SIZE_MAX, err);
		if (ok && ring->at == middle && middle != before)
			ok = half_append(&half, snapshot, scheduler, err);
	}
	half_fini(&half);
	return ok;
}

/* Where both neighbours agree on the link between them, that one is at fault.
 */
static void note_break(struct snapshot *snapshot, const struct ring *forward,
		       const struct ring *backward)
{
	struct target *target = snapshot->runtime.target;
	unsigned link = snapshot->runtime.layout.at[THREAD_TLINK];
	uint64_t next = 0;
	uint64_t previous = 0;

	target_read_word(target, forward->at, &next);
	target_read_word(target, backward->at + target->arch->word_size,
			 &previous);

	struct damage damage = {
		.text = "the list of coroutines is broken",
		.coroutine = forward->count ? forward->at - link : 0,
		.lost = next - link,
		.is_loss = true,
	};

	if (backward->broken && next >= TARGET_BLOCK_SIZE &&
	    next != forward->head &&
	    (next == previous || next == backward->at)) {
		damage.coroutine = damage.lost;
		if (!target_read_word(target, next, &next))
			damage.text = "its stack is no longer mapped";
	}
	snapshot_note_damage(snapshot, damage);
}

bool list_read(struct snapshot *snapshot, struct scheduler *scheduler,
	       bool *whole, struct error *err)
{
	struct target *target = snapshot->runtime.target;
	const uint16_t *at = snapshot->runtime.layout.at;
	uint64_t head = scheduler->address + at[VP_THREAD_Q];
	struct ring forward = ring_start(target, head, RING_FORWARD);
	struct ring backward = ring_start(target, head, RING_BACKWARD);

	if (!walk_forward(snapshot, scheduler, &forward, err))
		return false;
	*whole = !forward.broken;
	if (*whole)
		return true;

	if (forward.count)
		runtime_warn_damage(&snapshot->runtime,
				    "the list of coroutines is broken after "
				    "coroutine %#" PRIx64,
				    forward.at - at[THREAD_TLINK]);
	else
		runtime_warn_damage(
			&snapshot->runtime,
			"the list of coroutines is broken at its head, "
			"%#" PRIx64,
			head);
	if (!walk(snapshot, scheduler, &backward, forward.at, SIZE_MAX, err))
		return false;
	note_break(snapshot, &forward, &backward);
	return true;
}
