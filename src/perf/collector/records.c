#include "perf/collector/records.h"

#include "perf/collector/totals.h"

/* What each sample costs the target: see docs/performance.md. */
enum {
	BREAKPOINT_NS = 6000,
	TIMER_NS = 5000,
	SOFTWARE_NS = 300,
};

static void on_exit_mark(struct records *records, const struct sample *sample)
{
	struct shape shape;

	if (!sample_find_shape(sample, &records->runtime.layout, &shape))
		records->table->unknown_exits++;
	else if (records->callbacks->exit)
		records->callbacks->exit(records->callbacks, sample, &shape);
	else
		attribution_exit(&records->attribution, sample, &shape,
				 shape.stack_size);
}

static void on_event(struct records *records, const struct sample *sample,
		     unsigned event)
{
	struct switch_group *group =
		perf_fds_group_of(records->fds, sample->tid);

	records->table->samples++;
	if (records->callbacks->sample)
		records->callbacks->sample(records->callbacks, sample, event);
	else if (group && !group->multiplexed &&
		 sample->time < records->exact_until)
		attribution_locate(group, sample);
	else if (sample->pid == records->plan->pid)
		attribution_sample(&records->attribution, sample, event);
}

static void on_sample(struct records *records,
		      const struct perf_event_header *record)
{
	struct perf_fds *fds = records->fds;
	const struct perf_fd *perf_fd =
		perf_fds_find(fds, *(const uint64_t *)(record + 1));
	struct sample sample;

	if (!perf_fd || !sample_parse(record, perf_fd->sample_type,
				      perf_fd->regs_mask, &sample)) {
		records->table->lost++;
		return;
	}
	sample.period = sample.period ?: perf_fd->period;
	if (perf_fd->role == ROLE_SWITCH || perf_fd->role == ROLE_EXIT) {
		records->table->cost_ns += BREAKPOINT_NS;
		records->breakpoints_ns += BREAKPOINT_NS;
	} else {
		records->table->cost_ns +=
			perf_fd->on_timer ? TIMER_NS : SOFTWARE_NS;
	}

	if (perf_fd->role == ROLE_EVENT)
		on_event(records, &sample, perf_fd->index);
	else if (perf_fd->role == ROLE_SWITCH)
		attribution_switch(&records->attribution,
				   &fds->groups[perf_fd->index], &sample);
	else if (perf_fd->role == ROLE_LOCATOR)
		attribution_locate(&fds->groups[perf_fd->index], &sample);
	else if (perf_fd->role == ROLE_EXIT && sample.pid == records->plan->pid)
		on_exit_mark(records, &sample);
}

static void on_fork(struct records *records, const uint32_t *ids)
{
	struct perf_fds *fds = records->fds;
	int pid = (int)ids[0];
	int parent = (int)ids[3];
	bool is_thread = pid == records->plan->pid;

	/* A thread's counters include the counts of its children. */
	for (size_t i = 0; i < fds->tid_count; i++)
		records->has_children[i] |= fds->tids[i] == parent &&
					    (is_thread || fds->follows_forks);
	if (!is_thread)
		return;
	rows_get(&records->attribution.rows, ROW_THREAD, ids[2]);
	perf_fds_each (perf_fd, fds)
		if (perf_fd->paused_for_group && perf_fd->tid == parent &&
		    (records->table->flags & TABLE_EXACT))
			records->table->flags |= TABLE_MISSED_THREADS;
}

static void on_record(void *context, const struct perf_event_header *record)
{
	struct records *records = context;
	const uint64_t *words = (const uint64_t *)(record + 1);

	if (record->type == PERF_RECORD_SAMPLE)
		on_sample(records, record);
	else if (record->type == PERF_RECORD_FORK)
		on_fork(records, (const uint32_t *)words);
	else if (record->type == PERF_RECORD_LOST)
		records->table->lost += words[1];
	else if (record->type == PERF_RECORD_THROTTLE)
		records->table->flags |= TABLE_THROTTLED;
}

void records_init(struct records *records, const struct plan *plan,
		  struct table *table, struct perf_fds *fds,
		  struct collector_callbacks *callbacks)
{
	records->plan = plan;
	records->table = records->attribution.rows.table = table;
	records->fds = fds;
	records->callbacks = callbacks;
	records->runtime = plan->runtime;
	records->exact_until = UINT64_MAX;
}

void records_drain(struct records *records)
{
	ring_buffer_drain(records->fds->buffers, records->fds->buffer_count,
			  on_record, records);
}

void records_update_totals(struct records *records)
{
	struct perf_fds *fds = records->fds;

	perf_fds_read(fds);
	records_drain(records);
	for (size_t i = 0; i < fds->group_count; i++)
		attribution_running(&records->attribution, &fds->groups[i]);
	totals_update(fds, &records->attribution.rows, records->has_children);
}
