#include "coro/waits.h"

#include "base/interrupt.h"
#include "base/util.h"
#include "coro/ring.h"

enum {
	POLLFD_SIZE = 8,
	POLL_FRAME_MAX = 256,
	POLLED_MAX = 1 << 16, /* in one st_poll */
	POLLED_TOTAL_MAX = 1 << 24,
};

/* Marks the members of the queue that is being followed. No head is there. */
static const uint64_t VISITING = 1;

struct lookup {
	struct snapshot *snapshot;
	struct map by_address, by_term;
};

static void lookup_fini(struct lookup *lookup)
{
	map_fini(&lookup->by_address, NULL);
	map_fini(&lookup->by_term, NULL);
}

static bool is_queued(const struct coro *coro)
{
	return coro->state == CORO_LOCK_WAIT || coro->state == CORO_COND_WAIT;
}

static struct coro *next_waiter(struct lookup *lookup, const struct coro *coro)
{
	const uint16_t *at = lookup->snapshot->runtime.layout.at;

	return map_get(&lookup->by_address,
		       coro->wait_next - at[THREAD_WAIT_LINKS]);
}

/*
 * The head of a queue is the one link in it that is no coroutine's. Each
 * waiter on the way remembers the answer, so a queue is followed only once.
 */
static void find_head(struct lookup *lookup, struct coro *first)
{
	const struct runtime *runtime = &lookup->snapshot->runtime;
	const uint16_t *at = runtime->layout.at;
	struct coro *last = first;
	struct coro *next = first;

	for (; next && !next->wait_head; next = next_waiter(lookup, next)) {
		last = next;
		last->wait_head = VISITING;
	}

	uint64_t head = next ? next->wait_head : last->wait_next;
	uint64_t back;

	/*
	 * A link that is unsound, or in a coroutine that was lost, is no head.
	 */
	if (!next && (!target_read_word(runtime->target,
					head + runtime->target->arch->word_size,
					&back) ||
		      back != last->address + at[THREAD_WAIT_LINKS] ||
		      coro_has_shape(runtime, head - at[THREAD_WAIT_LINKS])))
		return;
	for (next = first;
	     head != VISITING && next && next->wait_head == VISITING;
	     next = next_waiter(lookup, next))
		next->wait_head = head;
}

static void read_queue_wait(struct lookup *lookup, struct coro *coro)
{
	const struct runtime *runtime = &lookup->snapshot->runtime;

	if (!coro->wait_head)
		find_head(lookup, coro);
	if (coro->wait_head == VISITING) {
		caveats_missing(
			runtime->target->caveats,
			"the wait queue of some mutex or condition is broken");
	} else if (coro->state == CORO_LOCK_WAIT) {
		coro->wait_object =
			coro->wait_head - runtime->layout.at[MUTEX_WAIT_Q];
		runtime_read(runtime, coro->wait_object, MUTEX_OWNER,
			     &coro->wait_owner);
	} else {
		const struct coro *joined =
			map_get(&lookup->by_term, coro->wait_head);

		coro->wait_object = coro->wait_head;
		coro->wait_owner = joined ? joined->address : 0;
	}
}

/* Read the descriptors of CORO's _st_pollq_t. False means no memory. */
static bool read_descriptors(struct snapshot *snapshot, struct coro *coro,
			     uint64_t pollq)
{
	const struct runtime *runtime = &snapshot->runtime;
	size_t first = snapshot->polled.count;
	uint64_t fds;
	uint64_t count;

	/* One that timed out stays on the queue until it runs again. */
	if (coro->state != CORO_IO_WAIT ||
	    !runtime_read(runtime, pollq, POLLQ_PDS, &fds) ||
	    !target_read_uint(runtime->target,
			      pollq + runtime->layout.at[POLLQ_NPDS], 4,
			      &count) ||
	    count > POLLED_MAX || first + count > POLLED_TOTAL_MAX)
		return true;
	for (uint64_t i = 0; i < count; i++) {
		uint64_t at = fds + i * POLLFD_SIZE;
		uint64_t fd;
		uint64_t events;

		if (!target_read_uint(runtime->target, at, 4, &fd) ||
		    !target_read_uint(runtime->target, at + 4, 2, &events))
			return true;
		if (!array_add(&snapshot->polled,
			       (struct polled){ (int32_t)fd, events }))
			return false;
	}
	coro->first_fd = first;
	coro->fd_count = count;
	coro->fds_known = true;
	return true;
}

/*
 * Each joint of a ring is seen from both its ends, so over the whole of a sound
 * one these sum to 0. That spares us a second visit to every stack.
 */
static uint64_t weigh_links(struct target *target, uint64_t link)
{
	uint64_t next = 0;
	uint64_t previous = 1;

	target_read_word(target, link, &next);
	target_read_word(target, link + target->arch->word_size, &previous);
	return hash_mix(hash_mix(link) + next) -
	       hash_mix(hash_mix(previous) + link);
}

/* It is a local of st_poll: links, its coroutine, the descriptors, a flag. */
bool waits_read_poll(struct snapshot *snapshot, struct coro *coro)
{
	const struct runtime *runtime = &snapshot->runtime;
	struct target *target = runtime->target;
	const uint16_t *at = runtime->layout.at;

	if (coro->state != CORO_IO_WAIT && coro->state != CORO_RUNNABLE)
		return true;
	for (unsigned offset = 0; offset < POLL_FRAME_MAX;
	     offset += target->arch->word_size) {
		uint64_t pollq = coro->sp + offset;
		uint64_t word;

		if (!runtime_read(runtime, pollq, POLLQ_THREAD, &word) ||
		    word != coro->address ||
		    !target_read_uint(target, pollq + at[POLLQ_NPDS] + 4, 4,
				      &word) ||
		    word != 1)
			continue;
		coro->pollq_at = offset + 1;
		snapshot->poll_links +=
			weigh_links(target, pollq + at[POLLQ_LINKS]);
		return read_descriptors(snapshot, coro, pollq);
	}
	return true;
}

static bool polls_are_all_read(const struct snapshot *snapshot)
{
	const struct runtime *runtime = &snapshot->runtime;
	uint64_t sum = snapshot->poll_links;

	array_each (scheduler, &runtime->schedulers)
		sum += weigh_links(runtime->target,
				   scheduler->address +
					   runtime->layout.at[VP_IO_Q]);
	return !sum;
}

static bool read_poll(struct lookup *lookup, uint64_t pollq)
{
	const struct runtime *runtime = &lookup->snapshot->runtime;
	uint64_t waiter;

	if (!runtime_read(runtime, pollq, POLLQ_THREAD, &waiter))
		return true;

	struct coro *coro = map_get(&lookup->by_address, waiter);

	if (!coro)
		caveats_missing(runtime->target->caveats,
				"a coroutine that polls was not found");
	return !coro || read_descriptors(lookup->snapshot, coro, pollq);
}

static bool read_io_queue(struct lookup *lookup,
			  const struct scheduler *scheduler, struct error *err)
{
	const struct runtime *runtime = &lookup->snapshot->runtime;
	const uint16_t *at = runtime->layout.at;

	for (enum ring_direction way = RING_FORWARD; way <= RING_BACKWARD;
	     way++) {
		struct ring ring = ring_start(
			runtime->target, scheduler->address + at[VP_IO_Q], way);

		while (ring_next(&ring)) {
			if (!interrupt_check(err))
				return false;
			if (!read_poll(lookup, ring.at - at[POLLQ_LINKS]))
				return error_no_memory(err);
		}
		if (!ring.broken)
			break;

		static const char problem[] =
			"a scheduler's queue of polls is broken";

		snapshot_note(
			lookup->snapshot,
			(struct damage){ .text = problem, .detail = ring.at });
		caveats_missing(runtime->target->caveats, problem);
	}
	return true;
}

bool waits_read(struct snapshot *snapshot, struct error *err)
{
	CLEANUP(lookup_fini) struct lookup lookup = { .snapshot = snapshot };
	bool walks = !polls_are_all_read(snapshot);

	array_each (coro, &snapshot->coros) {
		if (walks || coro->state != CORO_IO_WAIT) {
			coro->fds_known = false;
			coro->fd_count = 0;
		}
		if (((walks || is_queued(coro)) &&
		     !map_put(&lookup.by_address, coro->address, coro)) ||
		    (coro->term && !map_put(&lookup.by_term, coro->term, coro)))
			return error_no_memory(err);
	}
	array_each (scheduler, &snapshot->runtime.schedulers)
		if (walks && !read_io_queue(&lookup, scheduler, err))
			return false;

	array_each (coro, &snapshot->coros) {
		if (is_queued(coro))
			read_queue_wait(&lookup, coro);
		if (coro->state == CORO_IO_WAIT && !coro->fds_known)
			caveats_missing(snapshot->runtime.target->caveats,
					"the descriptors that some coroutines "
					"poll cannot be read");
	}
	return true;
}
