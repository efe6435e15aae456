#include "perf/collector/open_event.h"

#include "perf/collector/event_attrs.h"
#include "perf/collector/system.h"

#include <errno.h>
#include <sys/ioctl.h>

struct perf_fd *opener_add(struct opener *opener, struct perf_event_attr attr,
			   struct perf_fd perf_fd, const struct perf_fd *leader)
{
	struct perf_fds *fds = opener->fds;

	attr.disabled = perf_fd.leads = !leader;
	attr.inherit = perf_fd.tid != -1 && perf_fd.cpu != -1;
	if (attr.inherit && !fds->follows_forks)
		attrs_set_inherit_thread(&attr);
	perf_fd.sample_type = attr.sample_type;
	perf_fd.regs_mask = attr.sample_regs_user;
	perf_fd.period = attr.freq ? 0 : attr.sample_period;
	perf_fd.on_timer = attr.freq || attr.sample_period > 1;
	perf_fd.fd = system_open_event(&attr, perf_fd.part, perf_fd.tid,
				       perf_fd.cpu, leader ? leader->fd : -1,
				       opener->plan->lowest_fd);
	if (perf_fd.fd < 0)
		return NULL;
	ioctl(perf_fd.fd, PERF_EVENT_IOC_ID, &perf_fd.id);
	fds->list[fds->count] = perf_fd;
	return &fds->list[fds->count++];
}

/* The thread has exited, the CPU is offline, or a hybrid CPU lacks this PMU. */
static bool is_just_absent(void)
{
	return errno == ESRCH || errno == ENODEV || errno == ENOENT;
}

static bool is_out_of_room(void)
{
	return errno == EMFILE || errno == ENFILE || errno == ENOMEM;
}

/* After a refusal, change RESULT to ask for less. False if that cannot help. */
static bool ask_for_less(const struct plan *plan, const struct plan_part *part,
			 struct open_result *result)
{
	const struct plan_event *event = &plan->events[part->event];

	if (errno == EACCES) {
		if (result->user_only || event->kernel_only ||
		    attrs_needs_kernel(&part->how))
			return false;
		return result->user_only = true;
	}
	if ((errno != EINVAL && errno != EOPNOTSUPP) || result->unsampled ||
	    plan->recording.stack_size)
		return false;
	return result->unsampled = true;
}

/* The leader of PART's group, among the descriptors from FIRST on; or NULL. */
static struct perf_fd *find_leader(struct opener *opener, size_t first,
				   const struct plan_part *part)
{
	const struct plan *plan = opener->plan;
	unsigned group = plan->events[part->event].group;

	for (size_t i = first; group && i < opener->fds->count; i++) {
		struct perf_fd *perf_fd = &opener->fds->list[i];

		if (perf_fd->role == ROLE_EVENT &&
		    plan->events[perf_fd->index].group == group)
			return perf_fd;
	}
	return NULL;
}

static struct perf_event_attr attr_of(const struct opener *opener, size_t index)
{
	const struct open_result *result = &opener->results[index];

	return attrs_event(opener->plan, &opener->plan->parts[index],
			   result->unsampled ? 0 : opener->frequency,
			   result->user_only);
}

static bool add_part(struct opener *opener, size_t index, int tid, int cpu,
		     size_t first)
{
	const struct plan_part *part = &opener->plan->parts[index];
	struct table_event *event = &opener->table->events[part->event];
	struct open_result *result = &opener->results[index];
	struct perf_fd *leader = find_leader(opener, first, part);
	struct perf_fd wanted = { .role = ROLE_EVENT,
				  .part = &part->how,
				  .index = part->event,
				  .tid = tid,
				  .cpu = cpu,
				  .multiplexed =
					  !attrs_is_software(&part->how) };
	struct perf_fd *perf_fd;
	int denial = 0;

	while (!(perf_fd = opener_add(opener, attr_of(opener, index), wanted,
				      leader))) {
		if (is_out_of_room() || (result->opened && !is_just_absent()))
			return table_fail(opener->table, STAGE_EVENTS);
		if (result->opened || errno == ESRCH)
			return true;
		if (errno == EACCES)
			denial = errno;
		if (!ask_for_less(opener->plan, part, result)) {
			/* Some devices cannot leave the kernel out. */
			event->error =
				denial && errno == EINVAL ? denial : errno;
			result->failed = !is_just_absent();
			return true;
		}
	}
	result->opened = true;
	event->flags |= (result->user_only ? EVENT_USER_ONLY : 0) |
			(result->unsampled ? 0 : EVENT_SAMPLED);
	if (leader)
		leader->multiplexed |= perf_fd->multiplexed;
	return true;
}

/* If a group's leader is multiplexed, so are its members. */
static void join_groups(struct opener *opener, size_t first)
{
	struct perf_fds *fds = opener->fds;

	for (size_t i = first; i < fds->count; i++) {
		struct perf_fd *perf_fd = &fds->list[i];
		struct plan_part part = { .event = perf_fd->index };

		if (!perf_fd->leads)
			perf_fd->multiplexed =
				find_leader(opener, first, &part)->multiplexed;
	}
}

static bool add_thread_on_cpu(struct opener *opener, int tid, int cpu)
{
	const struct plan *plan = opener->plan;
	struct perf_fd threads = { .role = ROLE_THREADS,
				   .tid = tid,
				   .cpu = cpu };
	size_t first = opener->fds->count;
	bool opened = opener_add(opener, attrs_threads(), threads, NULL);

	if (!opened && errno == EINVAL && !opener->fds->follows_forks) {
		opener->fds->follows_forks = true;
		opened = opener_add(opener, attrs_threads(), threads, NULL);
	}
	if (!opened && (errno == ESRCH || errno == ENODEV))
		return true;

	/* All events need these attributes, so the kernel is too old. */
	if (!opened && errno == EINVAL)
		errno = E2BIG;

	/* After any other error, each event fails in turn and reports why. */
	if (!opened && (is_out_of_room() || errno == E2BIG || errno == EPERM))
		return table_fail(opener->table, STAGE_EVENTS);
	for (size_t i = 0; i < plan->part_count; i++)
		if (plan->parts[i].how.cpu == -1 &&
		    !opener->results[i].failed &&
		    !add_part(opener, i, tid, cpu, first))
			return false;
	join_groups(opener, first);
	return true;
}

static bool is_same_device(const struct event_part *a,
			   const struct event_part *b)
{
	return a->type == b->type && a->cpu == b->cpu;
}

/* Device by device, since a group cannot span two. */
static bool add_devices(struct opener *opener)
{
	const struct plan *plan = opener->plan;

	for (size_t i = 0; i < plan->part_count; i++) {
		const struct event_part *device = &plan->parts[i].how;
		size_t first = opener->fds->count;

		if (device->cpu == -1 || opener->results[i].device_done)
			continue;
		for (size_t j = i; j < plan->part_count; j++) {
			if (!is_same_device(device, &plan->parts[j].how))
				continue;
			opener->results[j].unsampled = true;
			opener->results[j].device_done = true;
			if (!add_part(opener, j, -1, device->cpu, first))
				return false;
		}
	}
	return true;
}

/* An event fails if one of its devices does: a partial sum would be wrong. */
static void set_event_errors(struct opener *opener)
{
	const struct plan *plan = opener->plan;
	bool opened[EVENTS_MAX] = { 0 };
	bool broken[EVENTS_MAX] = { 0 };

	for (size_t i = 0; i < plan->part_count; i++) {
		const struct plan_part *part = &plan->parts[i];

		opened[part->event] |= opener->results[i].opened;
		broken[part->event] |=
			part->how.cpu != -1 && !opener->results[i].opened;
	}
	for (size_t i = 0; i < plan->event_count; i++) {
		uint64_t *error = &opener->table->events[i].error;

		opened[i] |= plan->events[i].is_aux;
		*error = opened[i] && !broken[i] ? 0 : *error ?: ESRCH;
	}
}

bool opener_add_events(struct opener *opener)
{
	const struct perf_fds *fds = opener->fds;
	bool all = opener->plan->system_wide;

	opener->frequency = attrs_frequency();
	for (size_t i = 0; i < (all ? 1 : fds->tid_count); i++)
		for (size_t j = 0; j < opener->cpu_count; j++)
			if (!add_thread_on_cpu(opener, all ? -1 : fds->tids[i],
					       opener->cpus[j]))
				return false;
	if (!add_devices(opener))
		return false;
	set_event_errors(opener);
	return true;
}
