#include "coro/st/waits.h"

#include "base/interrupt.h"
#include "coro/st/enumerate.h"
#include "coro/st/mid_change.h"
#include "coro/st/structs.h"

enum {
	POLLFD_SIZE = 8,
	POLL_FRAME_MAX = 256,
	POLLED_MAX = 1 << 16, /* in one st_poll */
	POLLED_TOTAL_MAX = 1 << 24,
};

/* Special values of wait_head. */
enum {
	VISITING = 1,
	BROKEN,
};

struct lookup {
	struct snapshot *snapshot;
	struct map by_join_cond;
	ARRAY(void *) visited; /* the waiters in the current queue */
};

static void lookup_fini(struct lookup *lookup)
{
	map_fini(&lookup->by_join_cond, NULL);
	array_fini(&lookup->visited);
}

static bool is_queued(const struct coro *coro)
{
	return coro->state == CORO_LOCK_WAIT || coro->state == CORO_COND_WAIT;
}

/* One that has been woken stays in its queue until it runs. */
static bool may_be_queued(const struct coro *coro)
{
	return is_queued(coro) || coro->state <= CORO_RUNNABLE;
}

static struct coro *waiter_at(struct lookup *lookup, uint64_t link)
{
	const uint16_t *at = lookup->snapshot->runtime.layout.at;
	struct coro *coro =
		snapshot_coro(lookup->snapshot, link - at[THREAD_WAIT_LINKS]);

	return coro && may_be_queued(coro) ? coro : NULL;
}

/* Whether what LAST points to, which is no waiter, points back to it. */
static bool is_linked_back(struct snapshot *snapshot, const struct coro *last)
{
	struct runtime *runtime = &snapshot->runtime;
	struct list_walk list = list_walk_start(
		runtime->target,
		last->address + runtime->layout.at[THREAD_WAIT_LINKS],
		LIST_FORWARD);

	return scheduler_list_next(snapshot, snapshot_scheduler(snapshot, last),
				   &list) &&
	       list.at == last->wait_next;
}

/*
 * Go once round the queue of FIRST. The head is the one link that belongs to no
 * waiter; a second such link is junk, or is in a lost coroutine. Return the
 * head; or 0, with *LAST set to the waiter after which the queue breaks.
 */
static uint64_t follow_queue(struct lookup *lookup, struct coro *first,
			     struct coro **last)
{
	uint64_t head = 0;

	for (*last = first;;) {
		uint64_t link = (*last)->wait_next;
		struct coro *next = waiter_at(lookup, link);

		(*last)->wait_head = VISITING;
		no_memory_unless(array_add(&lookup->visited, *last));
		if (!next) {
			if (head || !is_linked_back(lookup->snapshot, *last))
				return 0;
			head = link;
			target_read_word(lookup->snapshot->runtime.target, head,
					 &link);
			next = waiter_at(lookup, link);
		}
		if (next == first)
			return head;
		if (!next || next->wait_head) {
			/* An earlier round has found the break. */
			*last = next && next->wait_head == BROKEN ? NULL
								  : *last;
			return 0;
		}
		*last = next;
	}
}

/* Each waiter remembers the answer, so a queue is followed only once. */
static void find_head(struct lookup *lookup, struct coro *first)
{
	struct coro *last;

	lookup->visited.count = 0;

	uint64_t head = follow_queue(lookup, first, &last);

	if (!head && last)
		last->breaks_wait_queue = true;
	array_each (visited, &lookup->visited)
		((struct coro *)*visited)->wait_head = head ?: BROKEN;
}

static void read_queue_wait(struct lookup *lookup, struct coro *coro)
{
	struct runtime *runtime = &lookup->snapshot->runtime;

	if (!coro->wait_head)
		find_head(lookup, coro);
	if (coro->wait_head <= BROKEN) {
		runtime_warn_damage(
			runtime,
			"the wait queue of some mutex or condition is broken");
	} else if (coro->state == CORO_LOCK_WAIT) {
		coro->wait_object =
			coro->wait_head - runtime->layout.at[MUTEX_WAIT_Q];
		runtime_read(runtime, coro->wait_object, MUTEX_OWNER,
			     &coro->wait_owner);

		/* It is being given the mutex. */
		if (coro->wait_owner == coro->address &&
		    scheduler_is_mid_change(
			    lookup->snapshot,
			    snapshot_scheduler(lookup->snapshot, coro)))
			coro->wait_owner = 0;
	} else {
		const struct coro *joined =
			map_get(&lookup->by_join_cond, coro->wait_head);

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
	coro->poll_record = pollq;
	return true;
}

/*
 * Walking the queue of polls would read every stack a second time. We avoid
 * that: waits_read_poll finds each poll record while its stack is in the cache,
 * and this checksum proves that those records are exactly the queue.
 *
 * Each link adds a hash of the pair (itself, next), and subtracts one of
 * (previous, itself). In a complete, undamaged queue each pair is added once
 * and subtracted once, so the sum is 0. If it is not, we do walk the queue.
 */
static uint64_t link_checksum(struct target *target, uint64_t link)
{
	uint64_t next = 0;
	uint64_t previous = 1;

	target_read_word(target, link, &next);
	target_read_word(target, link + target->arch->word_size, &previous);
	return hash_mix(hash_mix(link) + next) -
	       hash_mix(hash_mix(previous) + link);
}

/* The record is a local of st_poll: links, coroutine, descriptors, on_ioq. */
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
		snapshot->poll_checksum +=
			link_checksum(target, pollq + at[POLLQ_LINKS]);
		return read_descriptors(snapshot, coro, pollq);
	}
	return true;
}

static bool polls_are_all_read(const struct snapshot *snapshot)
{
	const struct runtime *runtime = &snapshot->runtime;
	uint64_t sum = snapshot->poll_checksum;

	array_each (scheduler, &runtime->schedulers)
		sum += link_checksum(runtime->target,
				     scheduler->address +
					     runtime->layout.at[VP_IO_Q]);
	return !sum;
}

static bool read_poll(struct lookup *lookup, struct scheduler *scheduler,
		      uint64_t pollq)
{
	struct runtime *runtime = &lookup->snapshot->runtime;
	uint64_t waiter;

	if (!runtime_read(runtime, pollq, POLLQ_THREAD, &waiter))
		return true;

	struct coro *coro = snapshot_coro(lookup->snapshot, waiter);

	if (!coro && !scheduler_is_mid_change(lookup->snapshot, scheduler))
		runtime_warn_damage(runtime,
				    "a coroutine that polls was not found");
	return !coro || read_descriptors(lookup->snapshot, coro, pollq);
}

static bool read_io_queue(struct lookup *lookup, struct scheduler *scheduler,
			  struct error *err)
{
	struct runtime *runtime = &lookup->snapshot->runtime;
	const uint16_t *at = runtime->layout.at;

	for (enum list_direction way = LIST_FORWARD; way <= LIST_BACKWARD;
	     way++) {
		struct list_walk list = list_walk_start(
			runtime->target, scheduler->address + at[VP_IO_Q], way);

		while (scheduler_list_next(lookup->snapshot, scheduler,
					   &list)) {
			if (!interrupt_check(err))
				return false;
			if (!read_poll(lookup, scheduler,
				       list.at - at[POLLQ_LINKS]))
				return error_no_memory(err);
		}
		if (!list.broken)
			break;

		static const char problem[] =
			"a scheduler's queue of polls is broken";

		if (!runtime->target->running_while_read)
			snapshot_note_damage(
				lookup->snapshot,
				(struct damage){ .text = problem,
						 .detail = list.at });
		runtime_warn_damage(runtime, problem);
	}
	return true;
}

/* A woken coroutine leaves the queue of polls before its state changes. */
static void check_polls_are_known(struct snapshot *snapshot,
				  struct scheduler *scheduler)
{
	size_t unknown = 0;

	snapshot_each_of (coro, snapshot, scheduler)
		unknown += coro->state == CORO_IO_WAIT && !coro->fds_known;
	if (unknown > 1 ||
	    (unknown && !scheduler_is_mid_change(snapshot, scheduler)))
		runtime_warn_damage(
			&snapshot->runtime,
			"the descriptors that some coroutines poll cannot be read");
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
		if (coro->join_cond &&
		    !map_put(&lookup.by_join_cond, coro->join_cond, coro))
			return error_no_memory(err);
	}
	array_each (scheduler, &snapshot->runtime.schedulers)
		if (walks && !read_io_queue(&lookup, scheduler, err))
			return false;

	array_each (coro, &snapshot->coros)
		if (is_queued(coro))
			read_queue_wait(&lookup, coro);
	array_each (scheduler, &snapshot->runtime.schedulers)
		check_polls_are_known(snapshot, scheduler);
	return true;
}

bool coro_still_polls(const struct runtime *runtime, const struct coro *coro,
		      int fd)
{
	const struct target *target = runtime->target;
	const uint16_t *at = runtime->layout.at;
	unsigned word = target->arch->word_size;
	uint64_t link = coro->poll_record + at[POLLQ_LINKS];
	uint64_t value;
	uint64_t fds;
	uint64_t count;

	if (!target->running_now)
		return true;
	if (!target_read_now(target, coro->address + at[THREAD_STATE], 4,
			     &value) ||
	    value != CORO_IO_WAIT ||
	    !target_read_now(target, link, word, &value) ||
	    !target_read_now(target, value + word, word, &value) ||
	    value != link ||
	    !target_read_now(target, coro->poll_record + at[POLLQ_PDS], word,
			     &fds) ||
	    !target_read_now(target, coro->poll_record + at[POLLQ_NPDS], 4,
			     &count))
		return false;
	for (uint64_t i = 0; i < count && i < POLLED_MAX; i++)
		if (target_read_now(target, fds + i * POLLFD_SIZE, 4, &value) &&
		    (int32_t)value == fd)
			return true;
	return false;
}
