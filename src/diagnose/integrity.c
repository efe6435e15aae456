/* State Threads' own structures, checked against each other. */
#include "coro/ring.h"
#include "diagnose/exam.h"

#include <inttypes.h>

struct audit {
	struct exam *exam;
	struct finding *finding; /* one for all, made at its first use */
	bool *blamed;
	size_t problems;
};

/* CORO may be NULL. */
static void report(struct audit *audit, const struct coro *coro,
		   const char *problem)
{
	struct exam *exam = audit->exam;
	bool *blamed =
		coro ? &audit->blamed[snapshot_id(exam->snapshot, coro) - 1]
		     : NULL;

	if (blamed && *blamed)
		return;
	if (!audit->finding) {
		audit->finding =
			findings_add(&exam->findings, FINDING_CORRUPTION);
		if (coro)
			text_printf(&audit->finding->message,
				    "coroutine %#" PRIx64 ": ", coro->address);
		text_add(&audit->finding->message, problem);
	}

	struct text *line = &audit->finding->evidence;

	if (blamed) {
		*blamed = true;
		line = exam_blame(exam, audit->finding, coro);
	} else if (!audit->problems || audit->problems >= EVIDENCE_MAX) {
		line = NULL;
	}
	if (line)
		text_printf(line, "%s%s",
			    coro	   ? "; "
			    : line->length ? "\n"
					   : "",
			    problem);
	audit->problems++;
}

/* Frames may also end early for want of unwind rules, which is no damage. */
static void check_coroutine(struct audit *audit, const struct coro *coro)
{
	if (coro->state == CORO_STATE_UNKNOWN)
		report(audit, coro, "its state is none that State Threads has");
	else if (coro->stack_record_bad)
		report(audit, coro, "its stack record is damaged");
	else if (!coro->on_cpu && coro->stack_size &&
		 coro->address - coro->sp > coro->stack_size)
		report(audit, coro,
		       "its saved stack pointer is outside its stack");
	else if (coro->state == CORO_IO_WAIT && !coro->fds_known)
		report(audit, coro,
		       "it waits for I/O, and is in no queue of polls");
	else if (coro->state == CORO_SLEEPING && !coro->has_timeout)
		report(audit, coro, "it sleeps, and has no timeout");
	else if ((coro->state == CORO_LOCK_WAIT ||
		  coro->state == CORO_COND_WAIT) &&
		 !coro->wait_object)
		report(audit, coro, "it waits in a queue that is broken");
}

static void check_queue(struct audit *audit, const struct scheduler *scheduler,
			enum field queue, enum coro_state state, bool *queued)
{
	const struct snapshot *snapshot = audit->exam->snapshot;
	const uint16_t *at = snapshot->runtime.layout.at;
	struct ring ring =
		ring_start(snapshot->runtime.target,
			   scheduler->address + at[queue], RING_FORWARD);
	bool runs = state == CORO_RUNNABLE;

	while (ring_next(&ring)) {
		const struct coro *coro =
			exam_coro(audit->exam, ring.at - at[THREAD_LINKS]);

		if (coro)
			queued[snapshot_id(snapshot, coro) - 1] = true;
		if (coro && coro->state != state && !coro->on_cpu)
			report(audit, coro,
			       runs ? "it is in the run queue, and is not "
				      "runnable"
				    : "it is in the queue of zombies, and is "
				      "none");
	}
	if (ring.broken) {
		report(audit,
		       exam_coro(audit->exam, ring.at - at[THREAD_LINKS]),
		       runs ? "the run queue is broken"
			    : "the queue of zombies is broken");
		return;
	}
	for (size_t i = scheduler->first;
	     i < scheduler->first + scheduler->count; i++) {
		const struct coro *coro = &snapshot->coros.items[i];

		if (coro->state == state && !queued[i] &&
		    coro->kind != CORO_IDLE &&
		    coro->address != scheduler->current)
			report(audit, coro,
			       runs ? "it is runnable, and not in the run queue"
				    : "it is a zombie, and not in their queue");
	}
}

/*
 * In the heap of timeouts, each but one is the child of one that is due sooner.
 */
static void check_timeouts(struct audit *audit,
			   const struct scheduler *scheduler, bool *has_parent)
{
	const struct snapshot *snapshot = audit->exam->snapshot;

	if (!scheduler->count)
		return;

	const struct coro *first = &snapshot->coros.items[scheduler->first];
	size_t roots = 0;

	for (const struct coro *coro = first; coro < first + scheduler->count;
	     coro++) {
		for (size_t side = 0; coro->has_timeout && side < 2; side++) {
			const struct coro *child =
				exam_coro(audit->exam, coro->later[side]);

			if (!coro->later[side] || (child && child->on_cpu))
				continue;
			if (!child || !child->has_timeout ||
			    child->due < coro->due ||
			    has_parent[snapshot_id(snapshot, child) - 1])
				report(audit, coro,
				       "the heap of timeouts is broken at it");
			else
				has_parent[snapshot_id(snapshot, child) - 1] =
					true;
		}
	}
	for (size_t i = 0; i < scheduler->count; i++)
		roots += first[i].has_timeout &&
			 !has_parent[scheduler->first + i];
	if (roots > 1 && !audit->problems)
		report(audit, NULL,
		       "some coroutines have dropped out of the heap of "
		       "timeouts");
}

/* There its structures are rightly half changed. A library is only called. */
static bool is_inside_runtime(const struct snapshot *snapshot)
{
	array_each (coro, &snapshot->coros) {
		if (!coro->on_cpu || !coro->stack->depth)
			continue;

		struct site *site = coro->stack->sites[0];
		const struct source_places *places = site_places(site);

		if (site->module == snapshot->runtime.module &&
		    (!places || !places->list.items[0].function ||
		     runtime_owns_function(places->list.items[0].function)))
			return true;

		/*
		 * It reads the clock between setting a state and joining the
		 * heap.
		 */
		for (size_t i = 0; i < coro->stack->depth; i++)
			if (runtime_owns_function(
				    coro->stack->sites[i]->symbol.name))
				return coro->kind != CORO_IDLE;
	}
	array_each (scheduler, &snapshot->runtime.schedulers) {
		bool runs = false;

		for (size_t i = 0; i < scheduler->count; i++)
			runs |= snapshot->coros.items[scheduler->first + i]
					.on_cpu;
		if (!runs)
			return true;
	}
	return false;
}

void check_integrity(struct exam *exam)
{
	const struct snapshot *snapshot = exam->snapshot;
	size_t count = snapshot->coros.count + 1;
	AUTO_FREE bool *flags = calloc(3 * count, sizeof(bool));
	struct audit audit = { .exam = exam, .blamed = flags };

	exam->findings.failed |= !flags;
	if (!flags || exam->overflowed || snapshot->runtime.target->truncated)
		return;
	array_each (coro, &snapshot->coros)
		check_coroutine(&audit, coro);

	array_each (damage, &snapshot->damage)
		report(&audit, exam_coro(exam, damage->coroutine),
		       damage->text);
	array_each (scheduler, &snapshot->runtime.schedulers) {
		check_queue(&audit, scheduler, VP_RUN_Q, CORO_RUNNABLE,
			    flags + count);
		check_queue(&audit, scheduler, VP_ZOMBIE_Q, CORO_ZOMBIE,
			    flags + count);
		check_timeouts(&audit, scheduler, flags + 2 * count);
	}
	if (!audit.finding)
		return;
	if (!audit.finding->next.length)
		text_add(&audit.finding->next, "st_info");
	if (snapshot->runtime.target->moving ||
	    (exam->incident.cause != CAUSE_FAULT &&
	     is_inside_runtime(snapshot))) {
		audit.finding->severity = SEVERITY_WARNING;
		text_add(&audit.finding->message,
			 "; but State Threads may have been in the middle of "
			 "changing that");
	}
}
