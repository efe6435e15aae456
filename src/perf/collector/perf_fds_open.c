/* What a plan needs beside its events: threads, breakpoints and buffers. */
#include "base/proc_dir.h"
#include "base/util.h"
#include "perf/collector/event_attrs.h"
#include "perf/collector/open_event.h"
#include "perf/collector/system.h"

#include <errno.h>
#include <stdio.h>
#include <sys/ioctl.h>

enum {
	RING_BUFFER_SIZE = 1 << 20,
	RING_BUFFER_SIZE_MIN = 1 << 16,
	GROUP_BUFFERS_TOTAL_SIZE = 1 << 26,
	RECORDING_SIZE = 1 << 25,
	RECORDING_TOTAL_SIZE = 1 << 27,
};

/* Counting works without exit breakpoints, so a failure is only recorded. */
static void add_exits(struct opener *opener)
{
	struct perf_fds *fds = opener->fds;
	struct perf_event_attr attr = attrs_exit(opener->plan->runtime.exit_at);
	size_t before = fds->count;

	for (size_t i = 0; i < fds->tid_count; i++)
		for (size_t j = 0; j < opener->cpu_count; j++) {
			struct perf_fd exit = { .role = ROLE_EXIT,
						.tid = fds->tids[i],
						.cpu = opener->cpus[j] };

			if (!opener_add(opener, attr, exit, NULL) &&
			    errno != ESRCH && errno != ENODEV) {
				table_note_shortage(opener->table);
				perf_fds_drop_to(fds, before);
				return;
			}
		}
	opener->table->flags |= TABLE_SEES_EXITS;
}

static bool add_group(struct opener *opener, int tid)
{
	const struct plan *plan = opener->plan;
	struct perf_fds *fds = opener->fds;
	struct switch_group *group = &fds->groups[fds->group_count];
	struct perf_fd perf_fd = { .role = ROLE_SWITCH,
				   .index = fds->group_count,
				   .tid = tid,
				   .cpu = -1 };
	const struct perf_fd *leader = opener_add(
		opener, attrs_switch(plan->runtime.switch_at), perf_fd, NULL);

	if (!leader)
		return errno == ESRCH ||
		       table_fail(opener->table, STAGE_BREAKPOINT);
	*group = (struct switch_group){ .tid = tid, .fd = leader->fd };
	perf_fd.role = ROLE_MEMBER;
	for (size_t i = 0; i < plan->part_count; i++) {
		const struct plan_part *part = &plan->parts[i];
		const struct open_result *result = &opener->results[i];

		if (part->how.cpu != -1 || !result->opened)
			continue;
		perf_fd.part = &part->how;
		errno = E2BIG;
		if (group->member_count == SWITCH_GROUP_MEMBERS_MAX ||
		    !opener_add(opener,
				attrs_event(plan, part, 0, result->user_only),
				perf_fd, leader))
			return table_fail(opener->table, STAGE_GROUP);
		group->events[group->member_count++] = part->event;
		group->has_hardware |= !attrs_is_software(&part->how);
	}
	perf_fd.role = ROLE_LOCATOR;
	perf_fd.part = NULL;
	fds->group_count++;
	return opener_add(opener, attrs_locator(), perf_fd, leader) ||
	       table_fail(opener->table, STAGE_GROUP);
}

/* Go back to sample mode, keeping the first COUNT descriptors. */
static void drop_groups(struct perf_fds *fds, size_t count)
{
	perf_fds_unmap(fds);
	perf_fds_drop_to(fds, count);
	fds->group_count = 0;
	perf_fds_each (perf_fd, fds)
		perf_fd->paused_for_group = false;
	fds->table->flags &= ~(uint64_t)(TABLE_EXACT | TABLE_SEES_EXITS);
}

static bool add_groups(struct opener *opener)
{
	const struct plan_runtime *runtime = &opener->plan->runtime;
	struct perf_fds *fds = opener->fds;
	bool all = !runtime->scheduler_count;
	const int *tids = all ? fds->tids : runtime->schedulers;
	size_t count = all ? fds->tid_count : runtime->scheduler_count;

	fds->group_capacity = count + 1;
	fds->groups =
		system_map(fds->group_capacity * sizeof(*fds->groups), false);
	if (!fds->groups)
		return table_fail(opener->table, STAGE_MEMORY);
	for (size_t i = 0; i < count; i++)
		if (!add_group(opener, tids[i]))
			return false;
	perf_fds_each (perf_fd, fds)
		perf_fd->paused_for_group =
			perf_fd->role == ROLE_EVENT && perf_fd->multiplexed &&
			perf_fds_group_of(fds, perf_fd->tid);
	opener->table->flags |= TABLE_EXACT;
	return true;
}

/* Each CPU and each switch_group has one buffer. */
static size_t buffer_number(const struct perf_fd *perf_fd)
{
	return perf_fd->cpu == -1 ? CPUS_MAX + perf_fd->index : perf_fd->cpu;
}

/* The first sampling event that needs a buffer owns it. */
static bool map_buffers(struct perf_fds *fds, size_t size)
{
	int owners[CPUS_MAX + PLAN_THREADS_MAX] = { 0 };
	size_t group_size = size;

	while (group_size > RING_BUFFER_SIZE_MIN &&
	       group_size * fds->group_count > GROUP_BUFFERS_TOTAL_SIZE)
		group_size /= 2;
	perf_fds_each (perf_fd, fds) {
		int *owner = &owners[buffer_number(perf_fd)];

		if (!perf_fd->sample_type || *owner)
			continue;
		if (!ring_buffer_init(&fds->buffers[fds->buffer_count],
				      perf_fd->fd,
				      perf_fd->cpu == -1 ? group_size : size))
			return false;
		fds->buffer_count++;
		*owner = perf_fd->fd + 1;
	}
	perf_fds_each (perf_fd, fds) {
		int owner = owners[buffer_number(perf_fd)];

		if (perf_fd->sample_type && perf_fd->fd != owner - 1 &&
		    ioctl(perf_fd->fd, PERF_EVENT_IOC_SET_OUTPUT, owner - 1) !=
			    0)
			return false;
	}
	return true;
}

/* An ordinary user may lock little memory, so try ever smaller buffers. */
static bool add_buffers(struct opener *opener)
{
	struct perf_fds *fds = opener->fds;
	bool recording = opener->plan->recording.stack_size;
	size_t size = recording ? RECORDING_SIZE : RING_BUFFER_SIZE;

	while (recording && size > RING_BUFFER_SIZE &&
	       size * opener->cpu_count > RECORDING_TOTAL_SIZE)
		size /= 2;
	for (; !map_buffers(fds, size); size /= 2) {
		if ((errno != EPERM && errno != ENOMEM) ||
		    size == (size_t)RING_BUFFER_SIZE_MIN << recording)
			return table_fail(opener->table, STAGE_BUFFERS);
		perf_fds_unmap(fds);
	}
	return true;
}

static bool find_threads(struct opener *opener)
{
	struct perf_fds *fds = opener->fds;
	char path[32] = "/proc/self/task";

	if (!opener->plan->pid)
		return true;
	if (!opener->table->helper_tid)
		snprintf(path, sizeof(path), "/proc/%d/task",
			 opener->plan->pid);

	long count = proc_dir_list(path, fds->tids, PLAN_THREADS_MAX);

	if (count > PLAN_THREADS_MAX)
		errno = E2BIG;
	if (count < 0 || count > PLAN_THREADS_MAX)
		return table_fail(opener->table, STAGE_THREADS);
	for (long i = 0; i < count; i++)
		if ((uint64_t)fds->tids[i] != opener->table->helper_tid)
			fds->tids[fds->tid_count++] = fds->tids[i];
	return true;
}

static bool add_exits_and_buffers(struct opener *opener)
{
	if (opener->plan->runtime.exit_at)
		add_exits(opener);
	return add_buffers(opener);
}

bool perf_fds_open(struct perf_fds *fds, const struct plan *plan,
		   struct table *table)
{
	struct opener opener = { .fds = fds, .plan = plan, .table = table };

	fds->plan = plan;
	fds->table = table;
	for (int cpu = 0; cpu < CPUS_MAX; cpu++)
		if (cpus_has(&plan->cpus, cpu))
			opener.cpus[opener.cpu_count++] = cpu;
	if (!find_threads(&opener))
		return false;
	fds->capacity =
		(MAX(fds->tid_count, plan->runtime.scheduler_count) + 1) *
		(opener.cpu_count + 1) * (plan->part_count + 2);
	fds->list = system_map(fds->capacity * sizeof(*fds->list), false);
	if (!fds->list)
		return table_fail(table, STAGE_MEMORY);

	if (!opener_add_events(&opener))
		return false;

	size_t without_groups = fds->count;

	if ((plan->mode == MODE_EXACT || plan->mode == MODE_AUTO) &&
	    add_groups(&opener) && add_exits_and_buffers(&opener))
		return true;
	drop_groups(fds, without_groups);
	return plan->mode != MODE_EXACT && add_exits_and_buffers(&opener);
}
