/*
 * A scheduler that does not look for events. Its clock tells for how long, but
 * not whether one coroutine has had all that time.
 */
#include "coro/integrity.h"
#include "diagnose/observe.h"
#include "inferior/live/process_facts.h"

enum {
	/* A core's date is that of its last write, which is after the stop. */
	CORE_SLACK_US = 2000000,
	CORE_SLACK_EACH_US = 10000, /* for the memory of each coroutine */
	/* With more coroutines, a healthy server is often running one. */
	QUIET_COUNT_MAX = 100,
};

/* What the watch of a running process has shown. */
enum verdict {
	SEEN_NOTHING,
	SEEN_ONE_COROUTINE, /* it had the thread for all of that time */
	SEEN_SWITCHES, /* they took turns, and it did not look for events */
	SEEN_RECOVERY, /* it looked for events */
};

struct suspect {
	struct checks *checks;
	struct scheduler *scheduler;
	const struct coro *running;
	const struct observation *seen; /* NULL if it was not watched */
	enum verdict verdict;
	uint64_t late_us; /* since it looked for events; 0 if unknown */
};

static enum verdict verdict_of(const struct observation *seen,
			       const struct coro *running)
{
	if (!seen || !seen->busy)
		return seen && seen->looks ? SEEN_RECOVERY : SEEN_NOTHING;
	if (seen->rounds || seen->busy < seen->looks)
		return SEEN_RECOVERY;
	if (seen->coroutines > 1)
		return SEEN_SWITCHES;
	/* A stripped program may not show who is running. */
	return seen->busiest[0].address == running->address ? SEEN_ONE_COROUTINE
							    : SEEN_NOTHING;
}

/* How much newer a core's file is than the clock, where that means anything. */
static uint64_t core_lag_us(const struct suspect *suspect)
{
	const struct scheduler *scheduler = suspect->scheduler;
	uint64_t dated = scheduler_clock_of_core(
		&suspect->checks->snapshot->runtime, scheduler);

	return dated > scheduler->clock + CORE_SLACK_US +
				       scheduler->count * CORE_SLACK_EACH_US
		       ? dated - scheduler->clock
		       : 0;
}

/* Whether CORO should have run by the time PRESENT, or by any time if 0. */
static bool is_held_up(const struct coro *coro, uint64_t present)
{
	return coro->kind != CORO_IDLE &&
	       (coro->state == CORO_RUNNABLE ||
		(coro->has_timeout && (!present || coro->due <= present)));
}

static bool is_reported(const struct suspect *suspect)
{
	const struct scheduler *scheduler = suspect->scheduler;

	if (suspect->verdict == SEEN_ONE_COROUTINE)
		return true;
	if (suspect->verdict == SEEN_SWITCHES)
		return suspect->late_us + suspect->seen->duration_us >=
		       observe_round_us(scheduler);
	if (scheduler->clock_at_stop)
		return suspect->late_us >= observe_round_us(scheduler);
	if (suspect->verdict != SEEN_NOTHING || core_lag_us(suspect))
		return suspect->verdict == SEEN_NOTHING;
	/*
	 * With no time at all, it is a guess, and worth one only if somebody
	 * waits.
	 */
	snapshot_each_of (coro, suspect->checks->snapshot, scheduler)
		if (is_held_up(coro, 0))
			return scheduler->count <= QUIET_COUNT_MAX;
	return false;
}

/* Coroutines that take turns spend most of their time in the library. */
static bool is_starved(const struct suspect *suspect)
{
	const struct stack *stack = suspect->running->stack;

	if (suspect->verdict != SEEN_NOTHING)
		return suspect->verdict == SEEN_SWITCHES;
	return stack->depth &&
	       runtime_is_scheduling_function(stack->sites[0]->symbol.name);
}

/* Whether the snapshot leaves it open that coroutines take turns. */
static bool may_take_turns(const struct suspect *suspect)
{
	struct snapshot *snapshot = suspect->checks->snapshot;
	const struct site *last_wait =
		snapshot_site(snapshot, suspect->running->pc, false);

	snapshot_each_of (coro, snapshot, suspect->scheduler)
		if (coro->state == CORO_RUNNABLE && coro->kind != CORO_IDLE)
			return true;
	return (last_wait &&
		runtime_is_sync_function(last_wait->symbol.name)) ||
	       scheduler_is_mid_change(snapshot, suspect->scheduler);
}

static void write_lateness(const struct suspect *suspect, struct text *out)
{
	uint64_t watched = suspect->verdict == SEEN_ONE_COROUTINE ||
					   suspect->verdict == SEEN_SWITCHES
				   ? suspect->seen->duration_us
				   : 0;

	if (suspect->late_us || watched) {
		text_add(out, "the scheduler has not looked for events for ");
		text_add(out, suspect->late_us > watched ? "" : "at least ");
		text_add_duration(out, MAX(suspect->late_us, watched));
	} else if (core_lag_us(suspect)) {
		text_add(
			out,
			"the scheduler has probably not looked for events for ");
		text_add_duration(out, core_lag_us(suspect));
		text_add(out,
			 ", by the date of the core, which a copy changes");
	} else {
		text_add(
			out,
			"the scheduler may be held up, but this is not sure, since the time of the stop is unknown");
	}
}

static void write_call(const struct suspect *suspect,
		       const struct thread_facts *facts, struct text *out)
{
	struct descriptor descriptor;

	text_add(out, ": the running coroutine is blocked in ");
	text_add_printable(out,
			   *facts->syscall ? facts->syscall : "a system call");
	if (descriptors_get(suspect->checks->descriptors, facts->fd,
			    &descriptor) &&
	    descriptor.socket) {
		text_add(out, " on ");
		descriptor_write(&descriptor, out);
	} else if (*facts->path) {
		text_add_between(out, " on ", facts->path, "");
	}
}

static void write_cause(const struct suspect *suspect, struct text *out)
{
	struct thread_facts facts =
		thread_facts_of(suspect->checks->snapshot->runtime.target,
				suspect->scheduler->thread);
	bool is_sure = suspect->verdict == SEEN_ONE_COROUTINE;

	if (facts.is_blocked && suspect->verdict != SEEN_RECOVERY)
		write_call(suspect, &facts, out);
	else if (is_sure)
		text_add(
			out,
			": the running coroutine does not yield, and is spinning");
	else if (suspect->verdict == SEEN_RECOVERY || may_take_turns(suspect))
		text_add(
			out,
			"; one look cannot tell whether one coroutine has run all that time, or several in turn");
	else if (facts.is_known && suspect->late_us)
		text_add(
			out,
			": the running coroutine probably does not yield, and is spinning");
}

static void blame_turn_takers(const struct suspect *suspect,
			      struct finding *finding)
{
	struct snapshot *snapshot = suspect->checks->snapshot;

	for (size_t i = 0; suspect->verdict == SEEN_SWITCHES &&
			   i < COUNT_OF(suspect->seen->busiest);
	     i++) {
		const struct coro *coro = snapshot_coro(
			snapshot, suspect->seen->busiest[i].address);

		if (coro && coro != suspect->running)
			checks_blame(suspect->checks, finding, coro);
	}
	snapshot_each_of (coro, snapshot, suspect->scheduler)
		if (suspect->verdict != SEEN_SWITCHES &&
		    coro->state == CORO_RUNNABLE && coro->kind != CORO_IDLE)
			checks_blame(suspect->checks, finding, coro);
}

static bool is_blamed(const struct finding *finding, const struct coro *coro)
{
	for (size_t i = 0; i < MIN(finding->culprits.count, EVIDENCE_MAX); i++)
		if (finding->culprits.items[i] == coro->address)
			return true;
	return false;
}

static void report(const struct suspect *suspect)
{
	struct checks *checks = suspect->checks;
	bool starved = is_starved(suspect);
	struct finding *finding = findings_add(
		&checks->findings, starved ? FINDING_STARVED : FINDING_HOG);

	write_lateness(suspect, &finding->message);
	checks_blame(checks, finding, suspect->running);
	if (starved) {
		text_printf(
			&finding->message,
			": coroutines %s yield, but the run queue has not been empty",
			suspect->verdict == SEEN_SWITCHES ? "do" : "seem to");
		blame_turn_takers(suspect, finding);
	} else {
		write_cause(suspect, &finding->message);
	}
	snapshot_each_of (coro, checks->snapshot, suspect->scheduler)
		if (is_held_up(coro, suspect->scheduler->clock_at_stop) &&
		    !is_blamed(finding, coro))
			address_list_add(&finding->affected, coro->address);
}

void check_hogs(struct checks *checks)
{
	const struct incident *incident = &checks->incident;
	/* After a crash or a requested abort, the running one is no hog. */
	bool has_ended =
		incident->cause == CAUSE_FAULT ||
		(incident->cause == CAUSE_REQUESTED && !incident->in_handler);

	array_each (coro, &checks->snapshot->coros) {
		if (!coro->on_cpu || coro->kind == CORO_IDLE ||
		    (has_ended && coro == incident->running) ||
		    map_get(&checks->explained, coro->address))
			continue;

		struct suspect suspect = {
			checks, snapshot_scheduler(checks->snapshot, coro),
			coro, checks_observation(checks, coro->scheduler),
			.late_us = 0
		};

		suspect.verdict = verdict_of(suspect.seen, coro);
		suspect.late_us = observe_late_us(suspect.scheduler);
		if (is_reported(&suspect))
			report(&suspect);
	}
}
