#include "perf/collector/attribution.h"

/* State Threads 1.9's default, and less than that of later versions. */
enum { USUAL_STACK_SIZE = 1 << 16 };

static uint64_t page_of(uint64_t address)
{
	return address - address % TABLE_PAGE_SIZE;
}

static struct table_row *stack_row(struct attribution *attribution, int tid,
				   uint64_t sp)
{
	struct table_row *row =
		rows_get(&attribution->rows, ROW_PAGE, page_of(sp));

	if (row)
		row->tid = tid;
	return row;
}

/* NULL if no coroutine of that thread is exiting. */
static struct exiting *exiting_of(struct attribution *attribution, int tid)
{
	for (size_t i = 0; i < attribution->exiting_count; i++)
		if (attribution->exiting[i].tid == tid)
			return &attribution->exiting[i];
	return NULL;
}

/* EXITING may be NULL. */
static void forget_exiting(struct attribution *attribution,
			   struct exiting *exiting)
{
	if (exiting)
		*exiting = attribution->exiting[--attribution->exiting_count];
}

static void note_exiting(struct attribution *attribution,
			 struct exiting exiting)
{
	forget_exiting(attribution, exiting_of(attribution, exiting.tid));

	/* The array fills up only with threads that have ended: drop one. */
	if (attribution->exiting_count == PLAN_THREADS_MAX)
		forget_exiting(attribution, attribution->exiting);
	attribution->exiting[attribution->exiting_count++] = exiting;
}

void attribution_sample(struct attribution *attribution,
			const struct sample *sample, unsigned event)
{
	struct exiting *exiting = exiting_of(attribution, sample->tid);
	struct table_row *thread =
		rows_get(&attribution->rows, ROW_THREAD, sample->tid);
	struct table_row *row = NULL;

	/*
	 * A timer that fires during the exit breakpoint is delivered just after
	 * it.
	 */
	if (exiting && exiting->sp == sample->sp) {
		row = exiting->row;
	} else if (sample->sp) {
		forget_exiting(attribution, exiting);
		row = stack_row(attribution, sample->tid, sample->sp);
	}
	if (row)
		row->counts[event] += sample->period;
	if (thread)
		thread->counts[event] += sample->period;
}

/* Add the increase in VALUES to the thread's row, and to ROW unless NULL. */
static void attribute(struct attribution *attribution,
		      struct switch_group *group, const uint64_t *values,
		      struct table_row *row)
{
	struct table_row *thread =
		rows_get(&attribution->rows, ROW_THREAD, group->tid);

	for (size_t i = 0; i < group->member_count; i++) {
		uint64_t gain =
			values[1 + i] > group->attributed[1 + i]
				? values[1 + i] - group->attributed[1 + i]
				: 0;

		group->attributed[1 + i] += gain;
		if (row)
			row->counts[group->events[i]] += gain;
		if (thread)
			thread->counts[group->events[i]] += gain;
	}
	group->attributed[0] = values[0];
}

void attribution_switch(struct attribution *attribution,
			struct switch_group *group, const struct sample *sample)
{
	struct exiting *exiting = exiting_of(attribution, group->tid);
	const uint64_t *values = sample->reading->values;
	struct table_row *row = NULL;

	switch_group_check_times(group, sample->reading);
	if (group->multiplexed || sample->reading->count <= group->member_count)
		return;

	/* If switches were lost, the counts belong to several coroutines. */
	if (values[0] == group->attributed[0] + 1)
		row = exiting ? exiting->row
			      : stack_row(attribution, group->tid, sample->sp);
	forget_exiting(attribution, exiting);
	if (row)
		row->switches++;
	attribute(attribution, group, values, row);
	group->left_sp = sample->sp;
	group->sp = 0;
}

void attribution_locate(struct switch_group *group, const struct sample *sample)
{
	if (sample->sp != group->left_sp)
		group->sp = sample->sp;
}

void attribution_running(struct attribution *attribution,
			 struct switch_group *group)
{
	if (group->sp && !group->multiplexed &&
	    group->read[0] == group->attributed[0] &&
	    !exiting_of(attribution, group->tid))
		attribute(attribution, group, group->read,
			  stack_row(attribution, group->tid, group->sp));
}

static struct table_row *add_ended(struct attribution *attribution, int tid,
				   const struct shape *shape)
{
	bool alone = attribution->ended++ < ATTRIBUTION_ENDED_MAX;
	struct table_row *row = alone ? rows_append(&attribution->rows,
						    ROW_ENDED, shape->address)
				      : rows_get(&attribution->rows,
						 ROW_MANY_ENDED, shape->start);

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

void attribution_exit(struct attribution *attribution,
		      const struct sample *sample, const struct shape *shape,
		      uint64_t stack_size)
{
	struct table_row *ended = NULL;

	if (!attribution->smallest_stack)
		attribution->smallest_stack = USUAL_STACK_SIZE;
	if (stack_size && stack_size < attribution->smallest_stack)
		attribution->smallest_stack = stack_size;
	if (attribution->rows.table->flags & TABLE_EXACT)
		ended = add_ended(attribution, sample->tid, shape);

	uint64_t bottom =
		shape->top - (stack_size ?: attribution->smallest_stack);

	for (uint64_t page = page_of(bottom); page < shape->address;
	     page += TABLE_PAGE_SIZE) {
		struct table_row *row =
			rows_find(&attribution->rows, ROW_PAGE, page);

		if (row && !ended)
			ended = add_ended(attribution, sample->tid, shape);
		if (row)
			rows_merge(&attribution->rows, row, ended);
	}
	note_exiting(attribution,
		     (struct exiting){ sample->tid, sample->sp, ended });
}
