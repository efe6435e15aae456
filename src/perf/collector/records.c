#include "perf/collector/records.h"

#include "perf/collector/totals.h"

/* What each sample costs the target: see docs/performance.md. */
enum {
	BREAKPOINT_NS = 6000,
	TIMER_NS = 5000,
	SOFTWARE_NS = 300,
};

static void on_exit_mark(struct records *intake, const struct sample *sample)
{
	struct shape shape;

	if (!sample_find_shape(sample, &intake->runtime.layout, &shape))
		intake->table->unknown_exits++;
	else if (intake->host->exit)
		intake->host->exit(intake->host, sample, &shape);
	else
		attribution_exit(&intake->tally, sample, &shape,
				 shape.stack_size);
}

static void on_event(struct records *intake, const struct sample *sample,
		     unsigned event)
{
	struct switch_group *watch =
		perf_fds_watch_of(intake->probes, sample->tid);

	intake->table->samples++;
	if (intake->host->sample)
		intake->host->sample(intake->host, sample, event);
	else if (watch && !watch->multiplexed &&
		 sample->time < intake->exact_until)
		attribution_locate(watch, sample);
	else if (sample->pid == intake->plan->pid)
		attribution_sample(&intake->tally, sample, event);
}

static void on_sample(struct records *intake,
		      const struct perf_event_header *record)
{
	struct perf_fds *probes = intake->probes;
	const struct probe *probe =
		perf_fds_find(probes, *(const uint64_t *)(record + 1));
	struct sample sample;

	if (!probe || !sample_parse(record, probe->sample_type,
				    probe->regs_mask, &sample)) {
		intake->table->lost++;
		return;
	}
	sample.period = sample.period ?: probe->period;
	if (probe->role == PROBE_SWITCH || probe->role == PROBE_EXIT) {
		intake->table->cost_ns += BREAKPOINT_NS;
		intake->breakpoints_ns += BREAKPOINT_NS;
	} else {
		intake->table->cost_ns +=
			probe->on_timer ? TIMER_NS : SOFTWARE_NS;
	}

	if (probe->role == PROBE_EVENT)
		on_event(intake, &sample, probe->index);
	else if (probe->role == PROBE_SWITCH)
		attribution_switch(&intake->tally,
				   &probes->watches[probe->index], &sample);
	else if (probe->role == PROBE_LOCATOR)
		attribution_locate(&probes->watches[probe->index], &sample);
	else if (probe->role == PROBE_EXIT && sample.pid == intake->plan->pid)
		on_exit_mark(intake, &sample);
}

static void on_fork(struct records *intake, const uint32_t *ids)
{
	struct perf_fds *probes = intake->probes;
	int pid = (int)ids[0];
	int parent = (int)ids[3];
	bool is_thread = pid == intake->plan->pid;

	/* A thread's counters include those of all that inherit them. */
	for (size_t i = 0; i < probes->tid_count; i++)
		intake->has_children[i] |= probes->tids[i] == parent &&
					   (is_thread || probes->follows_forks);
	if (!is_thread)
		return;
	rows_get(&intake->tally.rows, ROW_THREAD, ids[2]);
	perf_fds_each (probe, probes)
		if (probe->held && probe->tid == parent &&
		    (intake->table->flags & TABLE_EXACT))
			intake->table->flags |= TABLE_MISSED_THREADS;
}

static void on_record(void *context, const struct perf_event_header *record)
{
	struct records *intake = context;
	const uint64_t *words = (const uint64_t *)(record + 1);

	if (record->type == PERF_RECORD_SAMPLE)
		on_sample(intake, record);
	else if (record->type == PERF_RECORD_FORK)
		on_fork(intake, (const uint32_t *)words);
	else if (record->type == PERF_RECORD_LOST)
		intake->table->lost += words[1];
	else if (record->type == PERF_RECORD_THROTTLE)
		intake->table->flags |= TABLE_THROTTLED;
}

void records_init(struct records *intake, const struct plan *plan,
		  struct table *table, struct perf_fds *probes,
		  struct collector_callbacks *host)
{
	intake->plan = plan;
	intake->table = intake->tally.rows.table = table;
	intake->probes = probes;
	intake->host = host;
	intake->runtime = plan->runtime;
	intake->exact_until = UINT64_MAX;
}

void records_drain(struct records *intake)
{
	ring_buffer_drain(intake->probes->feeds,
			  intake->probes->ring_buffer_count, on_record, intake);
}

void records_settle(struct records *intake)
{
	struct perf_fds *probes = intake->probes;

	perf_fds_read(probes);
	records_drain(intake);
	for (size_t i = 0; i < probes->switch_group_count; i++)
		attribution_running(&intake->tally, &probes->watches[i]);
	totals_update(probes, &intake->tally.rows, intake->has_children);
}
