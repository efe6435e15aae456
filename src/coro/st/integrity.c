/* Checking coroutines, queues and timeouts against each other. */
#include "coro/integrity.h"

#include "coro/st/mid_change.h"

/* What has been found out about one coroutine. */
struct marks {
	bool queued;	 /* it is in the queue that its state calls for */
	bool has_parent; /* in the heap of timeouts */
};

struct audit {
	struct integrity_check *check;
	struct snapshot *snapshot;
	struct marks *marks;
	bool has_problem;

	/* A coroutine is lost: do not blame its neighbours in the queues. */
	bool has_loss;

	struct scheduler *scheduler;   /* the one that is being checked */
	const struct coro *in_transit; /* the one that it is waking */
};

static struct marks *marks_of(const struct audit *audit,
			      const struct coro *coro)
{
	return &audit->marks[snapshot_id(audit->snapshot, coro) - 1];
}

static void report(struct audit *audit, uint64_t address, const char *problem)
{
	audit->has_problem |=
		audit->check->report(audit->check, address, problem);
}

/* If the thread crashed inside State Threads, damage is the likelier cause. */
static bool is_mid_change(const struct audit *audit)
{
	const struct os_thread *crashed = audit->check->crashed;

	return (!crashed || crashed != audit->scheduler->thread) &&
	       scheduler_is_mid_change(audit->snapshot, audit->scheduler);
}

/* CORO's state and its queue disagree, as they do while it is being woken. */
static void report_misplaced(struct audit *audit, const struct coro *coro,
			     const char *problem)
{
	if (!audit->in_transit && is_mid_change(audit))
		audit->in_transit = coro;
	if (coro != audit->in_transit)
		report(audit, coro->address, problem);
}

/* The program may switch stacks itself, with makecontext or sigaltstack. */
static bool is_parked_elsewhere(struct snapshot *snapshot,
				const struct coro *coro)
{
	const struct trace *trace = &snapshot->trace;
	struct regs saved;

	return coro_read_context(&snapshot->runtime, coro, &saved) &&
	       unwind(&snapshot->cache->sites, &saved, false,
		      &(struct stack_bounds){ 0 }, &snapshot->trace) &&
	       trace->frames.count > 2 &&
	       trace->frames.items[1].sp - coro->sp < TARGET_BLOCK_SIZE;
}

/* A crash in the switch itself leaves its victim as the running coroutine. */
static bool has_bad_context(const struct audit *audit, const struct coro *coro)
{
	const struct runtime *runtime = &audit->snapshot->runtime;
	const struct scheduler *scheduler =
		snapshot_scheduler(audit->snapshot, coro);
	bool has_crashed = audit->check->crashed &&
			   audit->check->crashed == scheduler->thread;

	return coro->kind != CORO_MAIN && runtime->module &&
	       (has_crashed ||
		!(coro->on_cpu || coro->address == scheduler->current ||
		  runtime->target->running_while_read)) &&
	       (coro->pc || coro->state > CORO_RUNNABLE || has_crashed) &&
	       !target_module_at(runtime->target,
				 coro->pc & ~runtime->target->non_address_bits);
}

/* Frames may also end early for want of unwind rules, which is no damage. */
static void check_coroutine(struct audit *audit, const struct coro *coro)
{
	if (coro->state == CORO_STATE_UNKNOWN)
		report(audit, coro->address, "its state is not a valid one");
	else if (coro->stack_record_bad)
		report(audit, coro->address, "its stack record is damaged");
	else if (has_bad_context(audit, coro))
		report(audit, coro->address, "its saved context is damaged");
	else if (!coro->on_cpu && coro->stack_size &&
		 coro->address - coro->sp > coro->stack_size &&
		 !is_parked_elsewhere(audit->snapshot, coro))
		report(audit, coro->address,
		       "its saved stack pointer is outside its stack");
}

static void check_waits(struct audit *audit)
{
	const struct scheduler *scheduler = audit->scheduler;

	snapshot_each_of (coro, audit->snapshot, scheduler) {
		if (coro->state == CORO_IO_WAIT && !coro->fds_known &&
		    !audit->has_loss)
			report_misplaced(
				audit, coro,
				"it waits for I/O, and is in no queue of polls");
		else if (coro->state == CORO_SLEEPING && !coro->has_timeout)
			report_misplaced(audit, coro,
					 "it sleeps, and has no timeout");
		else if (coro->breaks_wait_queue && !audit->has_loss)
			report(audit, coro->address,
			       "it waits in a queue that is broken");
	}
}

static void check_queue(struct audit *audit, enum field queue,
			enum coro_state state)
{
	struct snapshot *snapshot = audit->snapshot;
	struct scheduler *scheduler = audit->scheduler;
	const uint16_t *at = snapshot->runtime.layout.at;
	struct list_walk list =
		list_walk_start(snapshot->runtime.target,
				scheduler->address + at[queue], LIST_FORWARD);
	bool runs = state == CORO_RUNNABLE;
	const struct coro *last = NULL;

	while (scheduler_list_next(snapshot, scheduler, &list)) {
		last = snapshot_coro(audit->snapshot,
				     list.at - at[THREAD_LINKS]);
		if (!last)
			continue;
		marks_of(audit, last)->queued |= last->state == state;
		if (last->state != state && !last->on_cpu)
			report_misplaced(
				audit, last,
				runs ? "it is in the run queue, and is not runnable"
				     : "it is in the queue of zombies, and is not a zombie");
	}
	if (list.broken) {
		report(audit, last && !audit->has_loss ? last->address : 0,
		       runs ? "the run queue is broken"
			    : "the queue of zombies is broken");
		return;
	}
	snapshot_each_of (coro, snapshot, scheduler) {
		if (coro->state == state && !marks_of(audit, coro)->queued &&
		    coro->kind != CORO_IDLE &&
		    coro->address != scheduler->current)
			report_misplaced(
				audit, coro,
				runs ? "it is runnable, and not in the run queue"
				     : "it is a zombie, and not in their queue");
	}
}

/* Whether CORO's children in the heap of timeouts are valid. Mark them. */
static bool check_children(struct audit *audit, const struct coro *coro)
{
	for (size_t side = 0; side < COUNT_OF(coro->timeout_children); side++) {
		const struct coro *child = snapshot_coro(
			audit->snapshot, coro->timeout_children[side]);

		if (!coro->timeout_children[side])
			continue;
		if (!child || !child->in_timeout_heap ||
		    child->due < coro->due ||
		    marks_of(audit, child)->has_parent)
			return false;
		marks_of(audit, child)->has_parent = true;
	}
	return true;
}

/* In the heap of timeouts, each but the root has a parent that is due first. */
static void check_timeouts(struct audit *audit)
{
	const struct scheduler *scheduler = audit->scheduler;
	const struct coro *coros = audit->snapshot->coros.items;
	size_t end = scheduler->first + scheduler->count;
	size_t roots = 0;

	for (size_t i = scheduler->first; i < end; i++)
		if (coros[i].in_timeout_heap &&
		    !check_children(audit, &coros[i]) && !is_mid_change(audit))
			report(audit, coros[i].address,
			       "the heap of timeouts is broken at this coroutine");
	for (size_t i = scheduler->first; i < end; i++)
		roots +=
			coros[i].in_timeout_heap && !audit->marks[i].has_parent;
	if (roots > 1 && !audit->has_problem && !is_mid_change(audit))
		report(audit, 0,
		       "some coroutines have dropped out of the heap of timeouts");
}

static void check_scheduler(struct audit *audit, struct scheduler *scheduler)
{
	audit->scheduler = scheduler;
	audit->in_transit = NULL;
	check_waits(audit);
	check_queue(audit, VP_RUN_Q, CORO_RUNNABLE);
	check_queue(audit, VP_ZOMBIE_Q, CORO_ZOMBIE);
	if (!audit->has_loss)
		check_timeouts(audit);
}

static void check_losses(struct audit *audit)
{
	const struct snapshot *snapshot = audit->snapshot;

	array_each (scheduler, &snapshot->runtime.schedulers)
		if (scheduler->current_is_unmapped) {
			report(audit, scheduler->current,
			       "it is running, and its own stack is no longer mapped");
			audit->has_loss = true;
		}
	array_each (damage, &snapshot->damage)
		audit->has_loss |=
			damage->is_loss &&
			!snapshot_coro(audit->snapshot, damage->coroutine);
}

void integrity_check_run(struct integrity_check *check)
{
	struct snapshot *snapshot = check->snapshot;
	AUTO_FREE struct marks *marks =
		calloc(snapshot->coros.count + 1, sizeof(*marks));
	struct audit audit = { check, snapshot, .marks = marks };

	if (!no_memory_unless(marks))
		return;
	check_losses(&audit);
	array_each (coro, &snapshot->coros)
		check_coroutine(&audit, coro);
	array_each (damage, &snapshot->damage)
		if (damage->is_loss && damage->coroutine)
			report(&audit, damage->coroutine, damage->text);

	/* These compare coroutines, so they need all from one moment. */
	array_each (scheduler, &snapshot->runtime.schedulers)
		if (!snapshot->runtime.target->running_while_read)
			check_scheduler(&audit, scheduler);
	array_each (damage, &snapshot->damage)
		report(&audit, damage->coroutine, damage->text);
}
