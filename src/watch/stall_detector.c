#include "watch/stall_detector.h"

#include "base/util.h"

/* The kernel adds up CPU time at each tick of its clock. */
enum { TICK_MAX_NS = 10000000 };

const char *stall_cause_name(enum stall_cause cause)
{
	static const char *const names[] = { "spinning", "blocked", "starved",
					     "descheduled" };

	return names[cause];
}

static bool is_blocked(const struct look *look)
{
	return look->state.activity == THREAD_IS_ASLEEP ||
	       look->state.activity == THREAD_IS_ON_DISK;
}

/*
 * The program is not to blame if the time was mostly taken from it, and its own
 * part would have been no stall.
 */
static enum stall_cause cause_of(const struct stall_detector *detector,
				 const struct span *span,
				 enum stall_cause on_cpu)
{
	uint64_t own = span->cpu_ns + span->blocked_ns;

	if (own < detector->threshold_ns && 2 * own < span->length)
		return STALL_DESCHEDULED;
	return span->blocked_ns > span->cpu_ns ? STALL_BLOCKED : on_cpu;
}

static void report(struct stall_detector *detector, struct stall stall)
{
	stall.activity = detector->last.state.activity;
	/*
	 * The idle coroutine blocks only on swap, or on a freezer that we
	 * cannot see.
	 */
	if (stall.cause == STALL_BLOCKED && detector->last.is_idle &&
	    stall.span.start == detector->turn.start)
		stall.cause = STALL_DESCHEDULED;
	if (stall.cause == STALL_DESCHEDULED)
		stall.coroutines[0] = stall.coroutines[1] = 0;
	detector->report(detector->context, &stall);
}

static int largest_first(const void *left, const void *right)
{
	return COMPARE(((const struct turn_share *)right)->ns,
		       ((const struct turn_share *)left)->ns);
}

/* In a series of many coroutines, none is to blame. */
static void end_series(struct stall_detector *detector, bool is_unfinished)
{
	struct stall stall = { .span = detector->series,
			       .is_unfinished = is_unfinished };
	struct turn_share *shares = detector->shares;

	if (stall.span.length >= detector->threshold_ns) {
		qsort(shares, COUNT_OF(detector->shares), sizeof(*shares),
		      largest_first);
		for (size_t i = 0; i < COUNT_OF(stall.coroutines); i++)
			stall.coroutines[i] =
				4 * shares[i].ns >= stall.span.length
					? shares[i].coroutine
					: 0;
		stall.cause = cause_of(detector, &stall.span, STALL_STARVED);
		report(detector, stall);
	}
	detector->series = (struct span){ 0 };
	memset(shares, 0, sizeof(detector->shares));
}

static void add_to_series(struct stall_detector *detector)
{
	const struct span *turn = &detector->turn;
	struct span *series = &detector->series;
	struct turn_share *share = detector->shares;

	if (!series->start)
		*series = (struct span){ .start = turn->start,
					 .began_before = turn->began_before };
	series->length += turn->length;
	series->cpu_ns += turn->cpu_ns;
	series->blocked_ns += turn->blocked_ns;
	series->unseen_ns += turn->unseen_ns;
	/* A newcomer takes the place of the smallest share. */
	for (size_t i = 1; i < COUNT_OF(detector->shares) &&
			   share->coroutine != detector->last.coroutine;
	     i++)
		if (detector->shares[i].coroutine == detector->last.coroutine ||
		    detector->shares[i].ns < share->ns)
			share = &detector->shares[i];
	if (share->coroutine != detector->last.coroutine)
		*share = (struct turn_share){ detector->last.coroutine, 0 };
	share->ns += turn->length;
}

static void end_turn(struct stall_detector *detector, bool is_unfinished)
{
	const struct span *turn = &detector->turn;

	if (look_is_waiting(&detector->last))
		return;
	if (turn->length < detector->threshold_ns) {
		add_to_series(detector);
		return;
	}
	end_series(detector, false);
	report(detector,
	       (struct stall){ .span = *turn,
			       .cause =
				       cause_of(detector, turn, STALL_SPINNING),
			       .coroutines = { detector->last.coroutine },
			       .is_unfinished = is_unfinished });
}

/* Add the first NS of the time from the last look to LOOK. */
static void extend_turn(struct stall_detector *detector,
			const struct look *look, uint64_t ns)
{
	const struct look *last = &detector->last;
	struct span *turn = &detector->turn;

	if (last->is_our_stop || look->is_our_stop || look_is_waiting(last))
		return;
	turn->length += ns;
	detector->lag_ns += ns;
	/* After a change, only a part of the CPU time is this turn's. */
	if (last->state.cpu_ns && look->state.cpu_ns > last->state.cpu_ns)
		turn->cpu_ns += MIN(look->state.cpu_ns - last->state.cpu_ns,
				    ns + TICK_MAX_NS);
	if (is_blocked(last))
		turn->blocked_ns += ns;
}

/* The change came between the looks. If we were late, assume little. */
static void change_turn(struct stall_detector *detector,
			const struct look *look)
{
	const struct look *last = &detector->last;
	bool is_new_round = look->round != last->round;
	bool is_our_stop = look->is_our_stop || last->is_our_stop;
	uint64_t gap = look->time - last->time;
	uint64_t half = MIN(gap / 2, detector->threshold_ns / 10);
	uint64_t start = look->time - half;
	uint64_t unseen = is_our_stop || half == gap / 2 ? 0 : gap - half;

	if (is_new_round && look->round_began > last->time &&
	    look->round_began <= look->time)
		start = MAX(look->round_began,
			    look->time - detector->threshold_ns / 2);
	extend_turn(detector, look, half);
	detector->turn.unseen_ns += unseen;
	end_turn(detector, false);
	if (is_new_round || look_is_waiting(look)) {
		end_series(detector, false);
		detector->lag_ns = 0;
	}
	detector->turn = (struct span){ .start = start, .unseen_ns = unseen };
	detector->longest_gap = MAX(detector->longest_gap, gap);
	if (!look_is_waiting(look) && !is_our_stop) {
		detector->turn.length = look->time - start;
		detector->lag_ns += detector->turn.length;
	}
}

void stall_detector_add(struct stall_detector *detector,
			const struct look *look)
{
	const struct look *last = &detector->last;

	if (!last->time)
		detector->turn = (struct span){ .start = look->time,
						.began_before = true };
	else if (look->round == last->round &&
		 look->coroutine == last->coroutine &&
		 look_is_waiting(look) == look_is_waiting(last) &&
		 look_is_stopped(look) == look_is_stopped(last))
		extend_turn(detector, look, look->time - last->time);
	else
		change_turn(detector, look);
	detector->last = *look;
}

void stall_detector_finish(struct stall_detector *detector)
{
	end_turn(detector, true);
	end_series(detector, true);
}
