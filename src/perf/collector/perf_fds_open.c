/* What a plan needs beside its events: threads, breakpoints and buffers. */
#include "base/proc_dir.h"
#include "perf/collector/event_attrs.h"
#include "perf/collector/open_event.h"
#include "perf/collector/system.h"

#include <errno.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/param.h>

enum {
	RING_BUFFER_SIZE = 1 << 20,
	RING_BUFFER_SIZE_MIN = 1 << 16,
	WATCHES_TOTAL_SIZE = 1 << 26,
	RECORDING_SIZE = 1 << 25,
	RECORDING_TOTAL_SIZE = 1 << 27,
};

/* Without them we still count, so a failure is only noted. */
static void add_exits(struct opener *opener)
{
	struct perf_fds *probes = opener->probes;
	struct perf_event_attr attr = attrs_exit(opener->plan->runtime.exit_at);
	size_t before = probes->count;

	for (size_t i = 0; i < probes->tid_count; i++)
		for (size_t j = 0; j < opener->cpu_count; j++) {
			struct probe exit = { .role = PROBE_EXIT,
					      .tid = probes->tids[i],
					      .cpu = opener->cpus[j] };

			if (!opener_add(opener, attr, exit, NULL) &&
			    errno != ESRCH && errno != ENODEV) {
				table_note_shortage(opener->table);
				perf_fds_drop_to(probes, before);
				return;
			}
		}
	opener->table->flags |= TABLE_SEES_EXITS;
}

static bool add_watch(struct opener *opener, int tid)
{
	const struct plan *plan = opener->plan;
	struct perf_fds *probes = opener->probes;
	struct switch_group *watch =
		&probes->watches[probes->switch_group_count];
	struct probe probe = { .role = PROBE_SWITCH,
			       .index = probes->switch_group_count,
			       .tid = tid,
			       .cpu = -1 };
	const struct probe *leader = opener_add(
		opener, attrs_switch(plan->runtime.switch_at), probe, NULL);

	if (!leader)
		return errno == ESRCH ||
		       table_fail(opener->table, STAGE_BREAKPOINT);
	*watch = (struct switch_group){ .tid = tid, .fd = leader->fd };
	probe.role = PROBE_MEMBER;
	for (size_t i = 0; i < plan->part_count; i++) {
		const struct plan_part *part = &plan->parts[i];
		const struct verdict *verdict = &opener->verdicts[i];

		if (part->how.cpu != -1 || !verdict->known)
			continue;
		probe.part = &part->how;
		errno = E2BIG;
		if (watch->member_count == SWITCH_GROUP_MEMBERS_MAX ||
		    !opener_add(opener,
				attrs_event(plan, part, 0, verdict->user_only),
				probe, leader))
			return table_fail(opener->table, STAGE_GROUP);
		watch->events[watch->member_count++] = part->event;
		watch->has_hardware |= !attrs_is_software(&part->how);
	}
	probe.role = PROBE_LOCATOR;
	probe.part = NULL;
	probes->switch_group_count++;
	return opener_add(opener, attrs_locator(), probe, leader) ||
	       table_fail(opener->table, STAGE_GROUP);
}

/* Go back to sample mode, where there were only COUNT probes. */
static void drop_watches(struct perf_fds *probes, size_t count)
{
	perf_fds_unmap(probes);
	perf_fds_drop_to(probes, count);
	probes->switch_group_count = 0;
	perf_fds_each (probe, probes)
		probe->held = false;
	probes->table->flags &= ~(uint64_t)(TABLE_EXACT | TABLE_SEES_EXITS);
}

static bool add_watches(struct opener *opener)
{
	const struct plan_runtime *runtime = &opener->plan->runtime;
	struct perf_fds *probes = opener->probes;
	bool all = !runtime->scheduler_count;
	const int *tids = all ? probes->tids : runtime->schedulers;
	size_t count = all ? probes->tid_count : runtime->scheduler_count;

	probes->switch_group_capacity = count + 1;
	probes->watches = system_map(probes->switch_group_capacity *
					     sizeof(*probes->watches),
				     false);
	if (!probes->watches)
		return table_fail(opener->table, STAGE_MEMORY);
	for (size_t i = 0; i < count; i++)
		if (!add_watch(opener, tids[i]))
			return false;
	perf_fds_each (probe, probes)
		probe->held = probe->role == PROBE_EVENT &&
			      probe->multiplexed &&
			      perf_fds_watch_of(probes, probe->tid);
	opener->table->flags |= TABLE_EXACT;
	return true;
}

/* The first that samples on a CPU, or in a watch, has the others' buffer. */
static bool map_feeds(struct perf_fds *probes, size_t size)
{
	int owners[CPUS_MAX + PLAN_THREADS_MAX] = { 0 };
	size_t switch_group_size = size;

	while (switch_group_size > RING_BUFFER_SIZE_MIN &&
	       switch_group_size * probes->switch_group_count >
		       WATCHES_TOTAL_SIZE)
		switch_group_size /= 2;
	perf_fds_each (probe, probes) {
		int *owner = &owners[probe->cpu == -1 ? CPUS_MAX + probe->index
						      : probe->cpu];

		if (!probe->sample_type || *owner)
			continue;
		if (!ring_buffer_init(&probes->feeds[probes->ring_buffer_count],
				      probe->fd,
				      probe->cpu == -1 ? switch_group_size
						       : size))
			return false;
		probes->ring_buffer_count++;
		*owner = probe->fd + 1;
	}
	perf_fds_each (probe, probes) {
		int owner = owners[probe->cpu == -1 ? CPUS_MAX + probe->index
						    : probe->cpu];

		if (probe->sample_type && probe->fd != owner - 1 &&
		    ioctl(probe->fd, PERF_EVENT_IOC_SET_OUTPUT, owner - 1) != 0)
			return false;
	}
	return true;
}

/* An ordinary user may lock little memory, so take what there is. */
static bool add_feeds(struct opener *opener)
{
	struct perf_fds *probes = opener->probes;
	bool recording = opener->plan->recording.stack_size;
	size_t size = recording ? RECORDING_SIZE : RING_BUFFER_SIZE;

	while (recording && size > RING_BUFFER_SIZE &&
	       size * opener->cpu_count > RECORDING_TOTAL_SIZE)
		size /= 2;
	for (; !map_feeds(probes, size); size /= 2) {
		if ((errno != EPERM && errno != ENOMEM) ||
		    size == (size_t)RING_BUFFER_SIZE_MIN << recording)
			return table_fail(opener->table, STAGE_BUFFERS);
		perf_fds_unmap(probes);
	}
	return true;
}

static bool find_threads(struct opener *opener)
{
	struct perf_fds *probes = opener->probes;
	char path[32] = "/proc/self/task";

	if (!opener->plan->pid)
		return true;
	if (!opener->table->helper_tid)
		snprintf(path, sizeof(path), "/proc/%d/task",
			 opener->plan->pid);

	long count = proc_dir_list(path, probes->tids, PLAN_THREADS_MAX);

	if (count > PLAN_THREADS_MAX)
		errno = E2BIG;
	if (count < 0 || count > PLAN_THREADS_MAX)
		return table_fail(opener->table, STAGE_THREADS);
	for (long i = 0; i < count; i++)
		if ((uint64_t)probes->tids[i] != opener->table->helper_tid)
			probes->tids[probes->tid_count++] = probes->tids[i];
	return true;
}

static bool finish(struct opener *opener)
{
	if (opener->plan->runtime.exit_at)
		add_exits(opener);
	return add_feeds(opener);
}

bool perf_fds_open(struct perf_fds *probes, const struct plan *plan,
		   struct table *table)
{
	struct opener opener = { .probes = probes,
				 .plan = plan,
				 .table = table };

	probes->plan = plan;
	probes->table = table;
	for (int cpu = 0; cpu < CPUS_MAX; cpu++)
		if (cpus_has(&plan->cpus, cpu))
			opener.cpus[opener.cpu_count++] = cpu;
	if (!find_threads(&opener))
		return false;
	probes->capacity =
		(MAX(probes->tid_count, plan->runtime.scheduler_count) + 1) *
		(opener.cpu_count + 1) * (plan->part_count + 2);
	probes->list =
		system_map(probes->capacity * sizeof(*probes->list), false);
	if (!probes->list)
		return table_fail(table, STAGE_MEMORY);

	if (!opener_add_events(&opener))
		return false;

	size_t unwatched = probes->count;

	if (plan->mode != MODE_SAMPLE && add_watches(&opener) &&
	    finish(&opener))
		return true;
	drop_watches(probes, unwatched);
	return plan->mode != MODE_EXACT && finish(&opener);
}
