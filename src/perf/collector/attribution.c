#include "perf/collector/attribution.h"

#include <string.h>

/* State Threads 1.9's default, and less than that of later versions. */
enum {
	USUAL_STACK_SIZE = 1 << 16
};

static uint64_t page_of(uint64_t address)
{
	return address - address % TABLE_PAGE_SIZE;
}

static struct table_row *stack_row(struct attribution *tally, int tid,
				   uint64_t sp)
{
	struct table_row *row = rows_get(&tally->rows, ROW_PAGE, page_of(sp));

	if (row)
		row->tid = tid;
	return row;
}

/* NULL if no coroutine of that thread is leaving. */
static struct leaving *leaving_of(struct attribution *tally, int tid)
{
	for (size_t i = 0; i < tally->leaving_count; i++)
		if (tally->leaving[i].tid == tid)
			return &tally->leaving[i];
	return NULL;
}

/* LEAVING may be NULL. */
static void forget_leaving(struct attribution *tally, struct leaving *leaving)
{
	if (leaving)
		*leaving = tally->leaving[--tally->leaving_count];
}

static void note_leaving(struct attribution *tally, struct leaving leaving)
{
	forget_leaving(tally, leaving_of(tally, leaving.tid));

	/* Only threads that have ended since can make so many. */
	if (tally->leaving_count == PLAN_THREADS_MAX)
		forget_leaving(tally, tally->leaving);
	tally->leaving[tally->leaving_count++] = leaving;
}

void attribution_sample(struct attribution *tally, const struct sample *sample,
			unsigned event)
{
	struct leaving *leaving = leaving_of(tally, sample->tid);
	struct table_row *thread =
		rows_get(&tally->rows, ROW_THREAD, sample->tid);
	struct table_row *row = NULL;

	/* A timer that fires during the breakpoint is served just after it. */
	if (leaving && leaving->sp == sample->sp) {
		row = leaving->row;
	} else if (sample->sp) {
		forget_leaving(tally, leaving);
		row = stack_row(tally, sample->tid, sample->sp);
	}
	if (row)
		row->counts[event] += sample->period;
	if (thread)
		thread->counts[event] += sample->period;
}

/* ROW may be NULL. */
static void give(struct attribution *tally, struct switch_group *watch,
		 const uint64_t *values, struct table_row *row)
{
	struct table_row *thread =
		rows_get(&tally->rows, ROW_THREAD, watch->tid);

	for (size_t i = 0; i < watch->member_count; i++) {
		uint64_t gain = values[1 + i] > watch->given[1 + i]
					? values[1 + i] - watch->given[1 + i]
					: 0;

		watch->given[1 + i] += gain;
		if (row)
			row->counts[watch->events[i]] += gain;
		if (thread)
			thread->counts[watch->events[i]] += gain;
	}
	watch->given[0] = values[0];
}

void attribution_switch(struct attribution *tally, struct switch_group *watch,
			const struct sample *sample)
{
	struct leaving *leaving = leaving_of(tally, watch->tid);
	const uint64_t *values = sample->reading->values;
	struct table_row *row = NULL;

	switch_group_check_times(watch, sample->reading);
	if (watch->multiplexed || sample->reading->count <= watch->member_count)
		return;

	/* After lost switches, the counts are of several coroutines. */
	if (values[0] == watch->given[0] + 1)
		row = leaving ? leaving->row
			      : stack_row(tally, watch->tid, sample->sp);
	forget_leaving(tally, leaving);
	if (row)
		row->switches++;
	give(tally, watch, values, row);
	watch->left_sp = sample->sp;
	watch->sp = 0;
}

void attribution_locate(struct switch_group *watch, const struct sample *sample)
{
	if (sample->sp != watch->left_sp)
		watch->sp = sample->sp;
}

void attribution_running(struct attribution *tally, struct switch_group *watch)
{
	if (watch->sp && !watch->multiplexed &&
	    watch->read[0] == watch->given[0] && !leaving_of(tally, watch->tid))
		give(tally, watch, watch->read,
		     stack_row(tally, watch->tid, watch->sp));
}

static struct table_row *add_ended(struct attribution *tally, int tid,
				   const struct shape *shape)
{
	bool alone = tally->ended++ < ATTRIBUTION_ENDED_MAX;
	struct table_row *row =
		alone ? rows_append(&tally->rows, ROW_ENDED, shape->address)
		      : rows_get(&tally->rows, ROW_MANY_ENDED, shape->start);

	if (!row)
		return NULL;
	row->start = shape->start;
	row->number++;
	if (alone) {
		row->tid = tid;
		row->arg = shape->arg;
	}
	return row;
}

void attribution_exit(struct attribution *tally, const struct sample *sample,
		      const struct shape *shape, uint64_t stack_size)
{
	struct table_row *ended = NULL;

	if (!tally->smallest_stack)
		tally->smallest_stack = USUAL_STACK_SIZE;
	if (stack_size && stack_size < tally->smallest_stack)
		tally->smallest_stack = stack_size;
	if (tally->rows.table->flags & TABLE_EXACT)
		ended = add_ended(tally, sample->tid, shape);

	uint64_t bottom = shape->top - (stack_size ?: tally->smallest_stack);

	for (uint64_t page = page_of(bottom); page < shape->address;
	     page += TABLE_PAGE_SIZE) {
		struct table_row *row = rows_find(&tally->rows, ROW_PAGE, page);

		if (row && !ended)
			ended = add_ended(tally, sample->tid, shape);
		if (row)
			rows_merge(&tally->rows, row, ended);
	}
	note_leaving(tally, (struct leaving){ sample->tid, sample->sp, ended });
}
