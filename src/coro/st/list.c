#include "coro/st/list.h"

#include "coro/st/enumerate.h"
#include "coro/st/list_parallel.h"
#include "coro/st/mid_change.h"
#include "coro/st/structs.h"

/* Add at most MOST coroutines from LIST, up to the link STOP. */
static bool walk(struct snapshot *snapshot, struct scheduler *scheduler,
		 struct list_walk *list, uint64_t stop, size_t most,
		 struct error *err)
{
	struct runtime *runtime = &snapshot->runtime;
	unsigned link = runtime->layout.at[THREAD_TLINK];

	list->above = coro_size_read(runtime) - link;
	for (list->below = link;
	     list->count < most &&
	     scheduler_list_next(snapshot, scheduler, list) && list->at != stop;
	     list->below = link + snapshot->usual_depth) {
		uint64_t address = list->at - link;
		struct coro coro;

		if (snapshot->cache->skips &&
		    snapshot->cache->skips(runtime, address))
			continue;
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

/* If the two threads do not meet, as with a wrong count, this one reads all. */
static bool walk_forward(struct snapshot *snapshot, struct scheduler *scheduler,
			 struct list_walk *list, struct error *err)
{
	struct tail_reader tail = { .walk = walk };

	if (!tail_reader_start(&tail, snapshot, scheduler, list->head))
		return walk(snapshot, scheduler, list, 0, SIZE_MAX, err);

	bool ok = walk(snapshot, scheduler, list, 0, tail.wanted, err);
	uint64_t middle = tail_reader_wait(&tail);

	if (ok && list->count == tail.wanted && !list->broken) {
		uint64_t before = list->at;

		ok = walk(snapshot, scheduler, list, middle, SIZE_MAX, err);
		if (ok && list->at == middle && middle != before)
			ok = tail_reader_append(&tail, snapshot, scheduler,
						err);
	}
	tail_reader_fini(&tail);
	return ok;
}

/* If both neighbours point to the same link, that link is the damaged one. */
static void note_break(struct snapshot *snapshot,
		       const struct list_walk *forward,
		       const struct list_walk *backward)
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
	struct list_walk forward = list_walk_start(target, head, LIST_FORWARD);
	struct list_walk backward =
		list_walk_start(target, head, LIST_BACKWARD);

	if (!walk_forward(snapshot, scheduler, &forward, err))
		return false;
	*whole = !forward.broken;
	if (*whole)
		return true;

	if (forward.count)
		runtime_warn_damage(
			&snapshot->runtime,
			"the list of coroutines is broken after coroutine %#" PRIx64,
			forward.at - at[THREAD_TLINK]);
	else
		runtime_warn_damage(
			&snapshot->runtime,
			"the list of coroutines is broken at its head, %#" PRIx64,
			head);
	if (!walk(snapshot, scheduler, &backward, forward.at, SIZE_MAX, err))
		return false;
	note_break(snapshot, &forward, &backward);
	return true;
}
