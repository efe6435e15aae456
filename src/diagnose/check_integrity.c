/* State Threads' own structures, checked against each other. */
#include "coro/st/mid_change.h"
#include "diagnose/checks.h"

#include <inttypes.h>

/* What has been found out about each coroutine. */
struct marks {
	bool blamed, queued, has_parent;
};

struct audit {
	struct exam *exam;
	struct finding *finding; /* one for all, made at its first use */
	struct marks *marks;
	size_t problems;

	/* One is lost, so the queues break at its innocent neighbours. */
	bool has_loss;
	uint64_t named_loss;

	struct scheduler *scheduler; /* the one that is being checked */
	const struct coro *in_transit;
};

static struct marks *marks_of(const struct audit *audit,
			      const struct coro *coro)
{
	return &audit->marks[snapshot_id(audit->exam->snapshot, coro) - 1];
}

/* ADDRESS is that of the coroutine to blame, which may be lost; or 0. */
static void report(struct audit *audit, uint64_t address, const char *problem)
{
	struct exam *exam = audit->exam;
	const struct coro *coro = exam_coro(exam, address);

	if (coro ? marks_of(audit, coro)->blamed || coro->moved
		 : address && address == audit->named_loss)
		return;
	if (!audit->finding) {
		audit->finding =
			findings_add(&exam->findings, FINDING_CORRUPTION);
		if (address)
			text_printf(&audit->finding->message,
				    "coroutine %#" PRIx64 ": ", address);
		text_add(&audit->finding->message, problem);
	}

	struct text *line = &audit->finding->evidence;

	if (coro) {
		marks_of(audit, coro)->blamed = true;
		if ((line = exam_blame(exam, audit->finding, coro)))
			text_printf(line, "; %s", problem);
	} else if (address) {
		audit->named_loss = address;
		findings_name(&exam->findings, &audit->finding->culprits,
			      address);
		text_printf(line,
			    "%scoroutine at %#" PRIx64
			    ", which is not listed; %s",
			    line->length ? "\n" : "", address, problem);
	} else if (audit->problems && audit->problems < EVIDENCE_MAX) {
		text_printf(line, "%s%s", line->length ? "\n" : "", problem);
	}
	audit->problems++;
}

/* A crash inside State Threads is more likely caused by damage than a cause. */
static bool is_midway(const struct audit *audit)
{
	const struct incident *incident = &audit->exam->incident;

	return (incident->cause != CAUSE_FAULT || incident->under_handler ||
		incident->thread != audit->scheduler->thread) &&
	       midway_is(audit->exam->snapshot, audit->scheduler);
}

/* CORO's state and its queue disagree, as they do while it is being woken. */
static void report_misplaced(struct audit *audit, const struct coro *coro,
			     const char *problem)
{
	if (!audit->in_transit && is_midway(audit))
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
	       unwind(&snapshot->sites, &saved, false,
		      &(struct stack_bounds){ 0 }, &snapshot->trace) &&
	       trace->frames.count > 2 &&
	       trace->frames.items[1].sp - coro->sp < TARGET_BLOCK_SIZE;
}

/* Frames may also end early for want of unwind rules, which is no damage. */
static void check_coroutine(struct audit *audit, const struct coro *coro)
{
	if (coro->state == CORO_STATE_UNKNOWN)
		report(audit, coro->address,
		       "its state is none that State Threads has");
	else if (coro->stack_record_bad)
		report(audit, coro->address, "its stack record is damaged");
	else if (!coro->on_cpu && coro->stack_size &&
		 coro->address - coro->sp > coro->stack_size &&
		 !is_parked_elsewhere(audit->exam->snapshot, coro))
		report(audit, coro->address,
		       "its saved stack pointer is outside its stack");
}

static void check_waits(struct audit *audit)
{
	const struct scheduler *scheduler = audit->scheduler;

	for (size_t i = 0; i < scheduler->count; i++) {
		const struct coro *coro = &audit->exam->snapshot->coros
						   .items[scheduler->first + i];

		if (coro->state == CORO_IO_WAIT && !coro->fds_known &&
		    !audit->has_loss)
			report_misplaced(audit, coro,
					 "it waits for I/O, and is in no queue "
					 "of polls");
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
	struct snapshot *snapshot = audit->exam->snapshot;
	struct scheduler *scheduler = audit->scheduler;
	const uint16_t *at = snapshot->runtime.layout.at;
	struct ring ring =
		ring_start(snapshot->runtime.target,
			   scheduler->address + at[queue], RING_FORWARD);
	bool runs = state == CORO_RUNNABLE;
	const struct coro *last = NULL;

	while (midway_ring_next(snapshot, scheduler, &ring)) {
		last = exam_coro(audit->exam, ring.at - at[THREAD_LINKS]);
		if (!last)
			continue;
		marks_of(audit, last)->queued |= last->state == state;
		if (last->state != state && !last->on_cpu)
			report_misplaced(
				audit, last,
				runs ? "it is in the run queue, and is not "
				       "runnable"
				     : "it is in the queue of zombies, and is "
				       "none");
	}
	if (ring.broken) {
		report(audit, last && !audit->has_loss ? last->address : 0,
		       runs ? "the run queue is broken"
			    : "the queue of zombies is broken");
		return;
	}
	for (size_t i = 0; i < scheduler->count; i++) {
		const struct coro *coro =
			&snapshot->coros.items[scheduler->first + i];

		if (coro->state == state && !marks_of(audit, coro)->queued &&
		    coro->kind != CORO_IDLE &&
		    coro->address != scheduler->current)
			report_misplaced(audit, coro,
					 runs ? "it is runnable, and not in "
						"the run queue"
					      : "it is a zombie, and not in "
						"their queue");
	}
}

/* Return whether CORO's children in the heap of timeouts are as they must be.
 */
static bool adopt_children(struct audit *audit, const struct coro *coro)
{
	for (size_t side = 0; side < COUNT_OF(coro->later); side++) {
		const struct coro *child =
			exam_coro(audit->exam, coro->later[side]);

		if (!coro->later[side])
			continue;
		if (!child || !child->in_timeout_heap ||
		    child->due < coro->due ||
		    marks_of(audit, child)->has_parent)
			return false;
		marks_of(audit, child)->has_parent = true;
	}
	return true;
}

/* In that heap, each but one is the child of one that is due sooner. */
static void check_timeouts(struct audit *audit)
{
	const struct scheduler *scheduler = audit->scheduler;
	const struct coro *coros = audit->exam->snapshot->coros.items;
	size_t end = scheduler->first + scheduler->count;
	size_t roots = 0;

	for (size_t i = scheduler->first; i < end; i++)
		if (coros[i].in_timeout_heap &&
		    !adopt_children(audit, &coros[i]) && !is_midway(audit))
			report(audit, coros[i].address,
			       "the heap of timeouts is broken at it");
	for (size_t i = scheduler->first; i < end; i++)
		roots +=
			coros[i].in_timeout_heap && !audit->marks[i].has_parent;
	if (roots > 1 && !audit->problems && !is_midway(audit))
		report(audit, 0,
		       "some coroutines have dropped out of the heap of "
		       "timeouts");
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
	const struct snapshot *snapshot = audit->exam->snapshot;

	array_each (scheduler, &snapshot->runtime.schedulers)
		if (scheduler->current_is_unmapped) {
			report(audit, scheduler->current,
			       "it is running, and its own stack is no longer "
			       "mapped");
			audit->has_loss = true;
		}
	array_each (damage, &snapshot->damage)
		audit->has_loss |= damage->is_loss &&
				   !exam_coro(audit->exam, damage->coroutine);
}

void check_integrity(struct exam *exam)
{
	struct snapshot *snapshot = exam->snapshot;
	const struct target *target = snapshot->runtime.target;
	AUTO_FREE struct marks *marks =
		calloc(snapshot->coros.count + 1, sizeof(*marks));
	struct audit audit = { .exam = exam, .marks = marks };

	exam->findings.failed |= !marks;
	if (!marks || exam->overflowed || target->truncated)
		return;
	check_losses(&audit);
	array_each (coro, &snapshot->coros)
		check_coroutine(&audit, coro);
	array_each (damage, &snapshot->damage)
		if (damage->is_loss && damage->coroutine)
			report(&audit, damage->coroutine, damage->text);

	/* These compare coroutines, so they need all from one moment. */
	array_each (scheduler, &snapshot->runtime.schedulers)
		if (!target->running_while_read)
			check_scheduler(&audit, scheduler);
	array_each (damage, &snapshot->damage)
		report(&audit, damage->coroutine, damage->text);
	if (audit.finding && !audit.finding->next.length)
		text_add(&audit.finding->next, "st_info");
}
