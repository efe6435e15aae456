#include "perf/collector/totals.h"

struct total {
	uint64_t count, enabled_ns, running_ns;
};

/* Add the events of thread TID, or with -1 those of no thread, to SUMS. */
static const struct perf_fd *add_fds(const struct perf_fds *fds,
				     const struct perf_fd *perf_fd, int tid,
				     struct total *sums)
{
	for (; perf_fd < fds->list + fds->count; perf_fd++) {
		if (perf_fd->role > ROLE_THREADS || perf_fd->tid != tid)
			break;
		if (perf_fd->role != ROLE_EVENT)
			continue;

		struct total *sum = &sums[perf_fd->index];

		sum->count += perf_fd->count;
		sum->running_ns += perf_fd->running_ns;

		/* A thread's events are enabled on all CPUs at once. */
		if (!perf_fd->multiplexed && !fds->plan->some_cpus)
			sum->enabled_ns = sum->running_ns;
		else if (tid == -1)
			sum->enabled_ns += perf_fd->enabled_ns;
		else if (perf_fd->enabled_ns > sum->enabled_ns)
			sum->enabled_ns = perf_fd->enabled_ns;
	}
	return perf_fd;
}

/* While an event was paused, GROUP counted in its place. */
static void add_group(const struct perf_fd *first, const struct perf_fd *end,
		      const struct switch_group *group, struct total *sums)
{
	bool paused[EVENTS_MAX] = { 0 };

	for (const struct perf_fd *perf_fd = first; perf_fd < end; perf_fd++)
		if (perf_fd->paused_for_group)
			paused[perf_fd->index] = true;
	for (size_t i = 0; i < group->member_count; i++)
		if (paused[group->events[i]]) {
			struct total *sum = &sums[group->events[i]];

			sum->count += group->read[1 + i];
			sum->enabled_ns += group->enabled_ns;
			sum->running_ns += group->running_ns;
		}
}

static void set_thread(struct rows *rows, int tid,
		       const struct switch_group *group,
		       const struct total *sums, bool has_children)
{
	struct table_row *row = rows_get(rows, ROW_THREAD, tid);
	size_t event_count = rows->table->event_count;
	uint64_t counts[EVENTS_MAX] = { 0 };
	bool is_exact = group && (rows->table->flags & TABLE_EXACT);

	if (!row || !(row->number = is_exact || !has_children))
		return;
	for (size_t i = 0; !has_children && i < event_count; i++)
		counts[i] = sums[i].count;
	for (size_t i = 0; has_children && i < group->member_count; i++)
		counts[group->events[i]] += group->read[1 + i];
	memcpy(row->counts, counts, event_count * sizeof(*counts));
}

/* The descriptors are not in order of CPU, so sum them all in one pass. */
static void set_cpus(struct perf_fds *fds, struct rows *rows)
{
	struct table_row *of_cpu[CPUS_MAX] = { 0 };
	size_t size = rows->table->event_count * sizeof(uint64_t);

	perf_fds_each (perf_fd, fds) {
		if (perf_fd->role != ROLE_EVENT)
			continue;

		struct table_row **row = &of_cpu[perf_fd->cpu % CPUS_MAX];

		if (!*row && (*row = rows_get(rows, ROW_CPU, perf_fd->cpu)))
			memset((*row)->counts, 0, size);
		if (*row)
			(*row)->counts[perf_fd->index] += perf_fd->count;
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

void totals_update(struct perf_fds *fds, struct rows *rows,
		   const bool *has_children)
{
	struct table *table = rows->table;
	struct total totals[EVENTS_MAX] = { 0 };
	const struct perf_fd *next = fds->list;

	/* They were opened thread by thread, and then those of no thread. */
	for (size_t i = 0; !fds->plan->system_wide && i < fds->tid_count; i++) {
		int tid = fds->tids[i];
		const struct switch_group *group = perf_fds_group_of(fds, tid);
		const struct perf_fd *first = next;
		struct total sums[EVENTS_MAX] = { 0 };

		next = add_fds(fds, next, tid, sums);
		if (group)
			add_group(first, next, group, sums);
		set_thread(rows, tid, group, sums, has_children[i]);
		add_sums(totals, sums);
	}
	add_fds(fds, next, -1, totals);
	set_cpus(fds, rows);
	for (size_t i = 0; i < table->event_count; i++) {
		table->events[i].count = totals[i].count;
		table->events[i].enabled_ns = totals[i].enabled_ns;
		table->events[i].running_ns = totals[i].running_ns;
	}
}
