/* A coroutine that keeps the others from running, and those that pile up. */
#include "coro/present.h"
#include "diagnose/exam.h"

enum {
	HOG_US = 100000,
	CORE_DATE_SLACK_US = 2000000, /* writing a core takes time */
	PILE_MIN = 1000,
};

/* Those that would have run by PRESENT; with 0, any that could be waiting. */
static bool is_held_up(const struct coro *coro, uint64_t present)
{
	return coro->kind != CORO_IDLE &&
	       (coro->state == CORO_RUNNABLE ||
		(coro->has_timeout && (!present || coro->due <= present)));
}

static void write_hog(const struct snapshot *snapshot,
		      const struct scheduler *scheduler,
		      struct finding *finding)
{
	uint64_t dated = present_of_core(&snapshot->runtime, scheduler);
	struct text *out = &finding->message;

	if (scheduler->present) {
		text_add(out, "the scheduler has not looked for events for ");
		text_add_duration(out, scheduler->present - scheduler->clock);
		text_add(out, ": the running coroutine does not yield, or "
			      "blocks its thread");
	} else if (dated > scheduler->clock + CORE_DATE_SLACK_US) {
		text_add(out, "the running coroutine probably does not yield: "
			      "the core's file is ");
		text_add_duration(out, dated - scheduler->clock);
		text_add(out, " newer than the scheduler's last look at the "
			      "clock, unless it has been copied");
	} else {
		text_add(out,
			 "the running coroutine may be one that does not "
			 "yield, but this is not sure: the scheduler's clock "
			 "is stale, and does not tell for how long it has run");
	}
}

static void check_hog(struct exam *exam, const struct coro *running)
{
	const struct snapshot *snapshot = exam->snapshot;
	const struct scheduler *scheduler =
		snapshot_scheduler(snapshot, running);
	struct finding *finding = NULL;

	if (scheduler->present &&
	    scheduler->present - scheduler->clock < HOG_US)
		return;
	for (size_t i = 0; i < scheduler->count; i++) {
		const struct coro *coro =
			&snapshot->coros.items[scheduler->first + i];

		/* After so long, whoever waits for I/O may be held up too. */
		if (!is_held_up(coro, scheduler->present) &&
		    !(scheduler->present && coro->state == CORO_IO_WAIT))
			continue;
		finding = finding ?: findings_add(&exam->findings, FINDING_HOG);
		if (is_held_up(coro, scheduler->present))
			findings_name(&exam->findings, &finding->affected,
				      coro->address);
	}
	if (!finding)
		return;
	write_hog(snapshot, scheduler, finding);
	exam_blame(exam, finding, running);
}

static void check_piles(struct exam *exam)
{
	const struct snapshot *snapshot = exam->snapshot;
	AUTO_FREE struct pile {
		size_t count;
		struct finding *finding;
	} *piles = calloc(snapshot->stacks.count + 1, sizeof(*piles));

	exam->findings.failed |= !piles;
	if (!piles)
		return;
	array_each (coro, &snapshot->coros)
		piles[coro->stack->number].count += coro->state != CORO_ZOMBIE;
	array_each (coro, &snapshot->coros) {
		struct pile *pile = &piles[coro->stack->number];

		if (pile->count < PILE_MIN || coro->state == CORO_ZOMBIE)
			continue;
		if (pile->finding) {
			findings_name(&exam->findings, &pile->finding->culprits,
				      coro->address);
			continue;
		}
		pile->finding = findings_add(&exam->findings, FINDING_PILE_UP);
		text_printf(&pile->finding->message,
			    "%zu coroutines are parked on one stack",
			    pile->count);
		text_add(&pile->finding->next, "show_coroutines --group");
		exam_blame(exam, pile->finding, coro);
	}
}

static void check_zombies(struct exam *exam)
{
	struct finding *finding = NULL;

	array_each (coro, &exam->snapshot->coros) {
		if (coro->state != CORO_ZOMBIE)
			continue;
		if (!finding) {
			finding =
				findings_add(&exam->findings, FINDING_ZOMBIES);
			text_add(&finding->next, "show_coroutines --state "
						 "zombie --group-by start");
		}
		exam_blame(exam, finding, coro);
	}
	if (finding)
		text_printf(&finding->message,
			    "%zu joinable coroutine%s exited and not been "
			    "joined, which keeps %s",
			    exam_culprits(finding),
			    exam_culprits(finding) == 1 ? " has" : "s have",
			    exam_culprits(finding) == 1 ? "its stack"
							: "their stacks");
}

void check_load(struct exam *exam)
{
	const struct incident *incident = &exam->incident;

	/*
	 * One that crashed, or aborted as asked, was running for that reason.
	 */
	array_each (coro, &exam->snapshot->coros)
		if (coro->on_cpu && coro->kind != CORO_IDLE &&
		    (coro != incident->running ||
		     (incident->cause != CAUSE_FAULT &&
		      (incident->cause != CAUSE_REQUESTED ||
		       incident->in_handler))))
			check_hog(exam, coro);
	check_piles(exam);
	check_zombies(exam);
}
