#include "perf/collector/totals.h"

#include <string.h>

struct total {
	uint64_t count, enabled_ns, running_ns;
};

/* Add the probes of thread TID, or those of no thread, to SUMS. */
static const struct probe *add_probes(const struct perf_fds *probes,
				      const struct probe *probe, int tid,
				      struct total *sums)
{
	for (; probe < probes->list + probes->count; probe++) {
		if (probe->role > PROBE_THREADS || probe->tid != tid)
			break;
		if (probe->role != PROBE_EVENT)
			continue;

		struct total *sum = &sums[probe->index];

		sum->count += probe->count;
		sum->running_ns += probe->running_ns;

		/* A thread's probes are all enabled wherever it runs. */
		if (!probe->multiplexed && !probes->plan->some_cpus)
			sum->enabled_ns = sum->running_ns;
		else if (tid == -1)
			sum->enabled_ns += probe->enabled_ns;
		else if (probe->enabled_ns > sum->enabled_ns)
			sum->enabled_ns = probe->enabled_ns;
	}
	return probe;
}

/* The watch has counted, for a time, the events whose probes were held. */
static void add_watch(const struct probe *first, const struct probe *end,
		      const struct switch_group *watch, struct total *sums)
{
	bool held[EVENTS_MAX] = { 0 };

	for (const struct probe *probe = first; probe < end; probe++)
		if (probe->held)
			held[probe->index] = true;
	for (size_t i = 0; i < watch->member_count; i++)
		if (held[watch->events[i]]) {
			struct total *sum = &sums[watch->events[i]];

			sum->count += watch->read[1 + i];
			sum->enabled_ns += watch->enabled_ns;
			sum->running_ns += watch->running_ns;
		}
}

static void set_thread(struct rows *rows, int tid,
		       const struct switch_group *watch,
		       const struct total *sums, bool has_children)
{
	struct table_row *row = rows_get(rows, ROW_THREAD, tid);
	size_t event_count = rows->table->event_count;
	uint64_t counts[EVENTS_MAX] = { 0 };
	bool watched = watch && (rows->table->flags & TABLE_EXACT);

	if (!row || !(row->number = watched || !has_children))
		return;
	for (size_t i = 0; !has_children && i < event_count; i++)
		counts[i] = sums[i].count;
	for (size_t i = 0; has_children && i < watch->member_count; i++)
		counts[watch->events[i]] += watch->read[1 + i];
	memcpy(row->counts, counts, event_count * sizeof(*counts));
}

/* An event's probes on one CPU are far apart, so go through all for each. */
static void set_cpus(struct perf_fds *probes, struct rows *rows)
{
	struct table_row *of_cpu[CPUS_MAX] = { 0 };
	size_t size = rows->table->event_count * sizeof(uint64_t);

	perf_fds_each (probe, probes) {
		if (probe->role != PROBE_EVENT)
			continue;

		struct table_row **row = &of_cpu[probe->cpu % CPUS_MAX];

		if (!*row && (*row = rows_get(rows, ROW_CPU, probe->cpu)))
			memset((*row)->counts, 0, size);
		if (*row)
			(*row)->counts[probe->index] += probe->count;
	}
}

static void add_sums(struct total *totals, const struct total *sums)
{
	for (size_t i = 0; i < EVENTS_MAX; i++) {
		totals[i].count += sums[i].count;
		totals[i].enabled_ns += sums[i].enabled_ns;
		totals[i].running_ns += sums[i].running_ns;
	}
}

void totals_update(struct perf_fds *probes, struct rows *rows,
		   const bool *has_children)
{
	struct table *table = rows->table;
	struct total totals[EVENTS_MAX] = { 0 };
	const struct probe *next = probes->list;

	/* They were opened thread by thread, and then those of no thread. */
	for (size_t i = 0; !probes->plan->system_wide && i < probes->tid_count;
	     i++) {
		int tid = probes->tids[i];
		const struct switch_group *watch =
			perf_fds_watch_of(probes, tid);
		const struct probe *first = next;
		struct total sums[EVENTS_MAX] = { 0 };

		next = add_probes(probes, next, tid, sums);
		if (watch)
			add_watch(first, next, watch, sums);
		set_thread(rows, tid, watch, sums, has_children[i]);
		add_sums(totals, sums);
	}
	add_probes(probes, next, -1, totals);
	set_cpus(probes, rows);
	for (size_t i = 0; i < table->event_count; i++) {
		table->events[i].count = totals[i].count;
		table->events[i].enabled_ns = totals[i].enabled_ns;
		table->events[i].running_ns = totals[i].running_ns;
	}
}
