/*
 * A scheduler that does not look for events. Its clock tells for how long, but
 * not whether one coroutine has had all that time.
 */
#include "base/clock.h"
#include "base/interrupt.h"
#include "coro/integrity.h"
#include "diagnose/checks.h"
#include "inferior/live/proc_status.h"

enum {
	HOG_US = 100000,
	TURN_US = 1000, /* what one coroutine may need on a busy server */
	ROUND_MAX_US = 3000000,
	BUSY_HOG_US = 500000, /* on a busy server, as in a burst of accepts */
	SAMPLE_US = 1000,

	/* A core's date is that of its last write, which is after the stop. */
	CORE_SLACK_US = 2000000,
	CORE_SLACK_EACH_US = 10000, /* for the memory of each coroutine */

	/* With more coroutines, a healthy server is often running one. */
	QUIET_COUNT_MAX = 100,
};

/* What we saw while we watched the running process. */
enum observation {
	OBSERVED_NOTHING,
	OBSERVED_ONE_COROUTINE, /* one coroutine ran for all of that time */
	OBSERVED_SWITCHES, /* they took turns, and the clock was not read */
	OBSERVED_RECOVERY, /* the clock was read */
};

struct suspect {
	struct checks *checks;
	struct scheduler *scheduler;
	const struct coro *running;
	uint64_t late_us; /* since the clock was read; 0 if unknown */
	enum observation observation;
	uint64_t other; /* a coroutine that was seen running too, or 0 */
};

/* The time in which a busy scheduler may run each of its coroutines once. */
static uint64_t round_us(const struct scheduler *scheduler)
{
	return MIN(HOG_US + scheduler->count * TURN_US, ROUND_MAX_US);
}

static uint64_t watch_us(const struct suspect *suspect)
{
	uint64_t round = round_us(suspect->scheduler);

	if (round <= suspect->late_us + HOG_US)
		return HOG_US;
	return MIN(round - suspect->late_us, BUSY_HOG_US);
}

static enum observation watch(struct suspect *suspect)
{
	const struct runtime *runtime = &suspect->checks->snapshot->runtime;
	const struct scheduler *scheduler = suspect->scheduler;
	uint64_t end = clock_now() + watch_us(suspect) * 1000;
	bool switches = false;

	if (!runtime->target->running_now || !scheduler->thread)
		return OBSERVED_NOTHING;
	for (; !interrupt_pending; usleep(SAMPLE_US)) {
		bool is_last = clock_now() > end;
		uint64_t clock;

		switches |= scheduler_has_switched_now(
			runtime, scheduler, suspect->running->address,
			&suspect->other);
		if (!scheduler_read_clock_now(runtime, scheduler, &clock))
			return OBSERVED_NOTHING;
		if (clock != scheduler->clock) {
			/* A stripped program may hide a clock of its own. */
			if (clock - scheduler->clock < suspect->late_us)
				suspect->late_us = clock - scheduler->clock;
			return OBSERVED_RECOVERY;
		}
		if (switches &&
		    (is_last || suspect->late_us < round_us(scheduler)))
			return OBSERVED_SWITCHES;
		if (is_last)
			break;
	}

	/* A process that a signal or a debugger has stopped shows nothing. */
	return strchr("RSD", proc_status_state(scheduler->thread->tid) ?: 'X')
		       ? OBSERVED_ONE_COROUTINE
		       : OBSERVED_NOTHING;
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

static bool is_reported(const struct suspect *suspect)
{
	const struct scheduler *scheduler = suspect->scheduler;

	if (suspect->observation == OBSERVED_ONE_COROUTINE)
		return true;
	if (scheduler->clock_at_stop)
		return suspect->late_us >= round_us(scheduler);
	return suspect->observation == OBSERVED_NOTHING &&
	       (scheduler->count <= QUIET_COUNT_MAX || core_lag_us(suspect));
}

/* Whether the snapshot suggests that coroutines take turns. */
static bool may_take_turns(const struct suspect *suspect)
{
	struct snapshot *snapshot = suspect->checks->snapshot;
	const struct scheduler *scheduler = suspect->scheduler;
	const struct site *last_wait =
		snapshot_site(snapshot, suspect->running->pc, false);

	snapshot_each_of (coro, snapshot, scheduler) {
		if (coro->state == CORO_RUNNABLE && coro->kind != CORO_IDLE)
			return true;
	}
	return (last_wait &&
		runtime_is_sync_function(last_wait->symbol.name)) ||
	       scheduler_is_mid_change(snapshot, suspect->scheduler);
}

static void write_lateness(const struct suspect *suspect, struct text *out)
{
	uint64_t lag = core_lag_us(suspect);

	if (suspect->late_us ||
	    suspect->observation == OBSERVED_ONE_COROUTINE) {
		text_add(out, "the scheduler has not looked for events for ");
		text_add(out, suspect->late_us ? "" : "at least ");
		text_add_duration(out, suspect->late_us ?: HOG_US);
	} else if (lag) {
		text_add(
			out,
			"the scheduler has probably not looked for events for ");
		text_add_duration(out, lag);
		text_add(out,
			 ", by the date of the core, which a copy changes");
	} else {
		text_add(out,
			 "the scheduler may be held up, but this is not sure, "
			 "since the time of the stop is unknown");
	}
}

static const char *explain(const struct suspect *suspect)
{
	if (suspect->observation == OBSERVED_ONE_COROUTINE)
		return ": the running coroutine does not yield, or blocks its "
		       "thread";
	if (suspect->observation == OBSERVED_SWITCHES)
		return ": coroutines do yield, but the run queue has not been "
		       "empty";
	if (suspect->observation == OBSERVED_RECOVERY ||
	    may_take_turns(suspect))
		return "; one look cannot tell whether one coroutine has run "
		       "all that time, or several in turn";
	return suspect->late_us ? ": the running coroutine probably does not "
				  "yield, or blocks its thread"
				: "";
}

/* Whether CORO should have run by the time PRESENT, or by any time if 0. */
static bool is_held_up(const struct coro *coro, uint64_t present)
{
	return coro->kind != CORO_IDLE &&
	       (coro->state == CORO_RUNNABLE ||
		(coro->has_timeout && (!present || coro->due <= present)));
}

static void report(const struct suspect *suspect)
{
	struct checks *checks = suspect->checks;
	const struct scheduler *scheduler = suspect->scheduler;
	const struct coro *other =
		suspect->observation == OBSERVED_SWITCHES
			? snapshot_coro(checks->snapshot, suspect->other)
			: NULL;
	struct finding *finding = NULL;

	snapshot_each_of (coro, checks->snapshot, scheduler) {
		/* After so long, whoever waits for I/O may be held up too. */
		if (!is_held_up(coro, scheduler->clock_at_stop) &&
		    !(scheduler->clock_at_stop && coro->state == CORO_IO_WAIT))
			continue;
		finding =
			finding ?: findings_add(&checks->findings, FINDING_HOG);
		if (is_held_up(coro, scheduler->clock_at_stop) && coro != other)
			address_list_add(&finding->affected, coro->address);
	}
	if (!finding)
		return;
	write_lateness(suspect, &finding->message);
	text_add(&finding->message, explain(suspect));
	checks_blame(checks, finding, suspect->running);
	if (other)
		checks_blame(checks, finding, other);
}

static void check(struct checks *checks, const struct coro *running)
{
	struct scheduler *scheduler =
		snapshot_scheduler(checks->snapshot, running);
	struct suspect suspect = { .checks = checks,
				   .scheduler = scheduler,
				   .running = running };

	if (scheduler->clock_at_stop) {
		suspect.late_us = scheduler->clock_at_stop - scheduler->clock;
		if (suspect.late_us < HOG_US)
			return;
	}
	suspect.observation = watch(&suspect);
	if (is_reported(&suspect))
		report(&suspect);
}

void check_hogs(struct checks *checks)
{
	const struct incident *incident = &checks->incident;

	/* After a crash or a requested abort, the running one is no hog. */
	array_each (coro, &checks->snapshot->coros)
		if (coro->on_cpu && coro->kind != CORO_IDLE &&
		    (coro != incident->running ||
		     (incident->cause != CAUSE_FAULT &&
		      (incident->cause != CAUSE_REQUESTED ||
		       incident->in_handler))))
			check(checks, coro);
}
