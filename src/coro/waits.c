#include "coro/waits.h"

#include "base/interrupt.h"
#include "base/util.h"
#include "coro/ring.h"

enum {
	POLLFD_SIZE = 8,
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
		caveats_missing(runtime->target->caveats,
				"the wait queue of some mutex or condition is "
				"broken");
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

/* Read the _st_pollq_t at POLLQ. False means no memory. */
static bool read_poll(struct lookup *lookup, uint64_t pollq)
{
	struct snapshot *snapshot = lookup->snapshot;
	const struct runtime *runtime = &snapshot->runtime;
	uint64_t waiter;
	uint64_t fds;
	uint64_t count;

	if (!runtime_read(runtime, pollq, POLLQ_THREAD, &waiter) ||
	    !runtime_read(runtime, pollq, POLLQ_PDS, &fds) ||
	    !target_read_uint(runtime->target,
			      pollq + runtime->layout.at[POLLQ_NPDS], 4,
			      &count))
		return true;

	struct coro *coro = map_get(&lookup->by_address, waiter);
	size_t first = snapshot->polled.count;

	if (!coro)
		caveats_missing(runtime->target->caveats,
				"a coroutine that polls was not found");

	/* One that timed out stays on the queue until it runs again. */
	if (!coro || coro->state != CORO_IO_WAIT || count > POLLED_MAX ||
	    first + count > POLLED_TOTAL_MAX)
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

		snapshot_note(lookup->snapshot,
			      (struct damage){ .text = problem });
		caveats_missing(runtime->target->caveats, problem);
	}
	return true;
}

bool waits_read(struct snapshot *snapshot, struct error *err)
{
	CLEANUP(lookup_fini) struct lookup lookup = { .snapshot = snapshot };

	array_each (coro, &snapshot->coros)
		if (!map_put(&lookup.by_address, coro->address, coro) ||
		    (coro->term && !map_put(&lookup.by_term, coro->term, coro)))
			return error_no_memory(err);

	array_each (scheduler, &snapshot->runtime.schedulers)
		if (!read_io_queue(&lookup, scheduler, err))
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
