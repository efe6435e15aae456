#include "perf/collector/open_event.h"

#include "perf/collector/event_attrs.h"
#include "perf/collector/system.h"

#include <errno.h>
#include <sys/ioctl.h>

struct probe *opener_add(struct opener *opener, struct perf_event_attr attr,
			 struct probe probe, const struct probe *leader)
{
	struct perf_fds *probes = opener->probes;

	attr.disabled = probe.leads = !leader;
	attr.inherit = probe.tid != -1 && probe.cpu != -1;
	if (attr.inherit && !probes->follows_forks)
		attrs_set_inherit_thread(&attr);
	probe.sample_type = attr.sample_type;
	probe.regs_mask = attr.sample_regs_user;
	probe.period = attr.freq ? 0 : attr.sample_period;
	probe.on_timer = attr.freq || attr.sample_period > 1;
	probe.fd = system_open_event(&attr, probe.part, probe.tid, probe.cpu,
				     leader ? leader->fd : -1,
				     opener->plan->lowest_fd);
	if (probe.fd < 0)
		return NULL;
	ioctl(probe.fd, PERF_EVENT_IOC_ID, &probe.id);
	probes->list[probes->count] = probe;
	return &probes->list[probes->count++];
}

/* A thread has exited, a CPU is offline, or it is of the other kind. */
static bool is_just_absent(void)
{
	return errno == ESRCH || errno == ENODEV || errno == ENOENT;
}

static bool is_out_of_room(void)
{
	return errno == EMFILE || errno == ENFILE || errno == ENOMEM;
}

/* Ask for less where that might help. */
static bool relax(const struct plan *plan, const struct plan_part *part,
		  struct verdict *verdict)
{
	const struct plan_event *event = &plan->events[part->event];

	if (errno == EACCES) {
		if (verdict->user_only || event->kernel_only ||
		    attrs_needs_kernel(&part->how))
			return false;
		return verdict->user_only = true;
	}
	if ((errno != EINVAL && errno != EOPNOTSUPP) || verdict->unsampled ||
	    plan->recording.stack_size)
		return false;
	return verdict->unsampled = true;
}

/* The leader of PART's group, among the probes from FIRST on; or NULL. */
static struct probe *find_leader(struct opener *opener, size_t first,
				 const struct plan_part *part)
{
	const struct plan *plan = opener->plan;
	unsigned group = plan->events[part->event].group;

	for (size_t i = first; group && i < opener->probes->count; i++) {
		struct probe *probe = &opener->probes->list[i];

		if (probe->role == PROBE_EVENT &&
		    plan->events[probe->index].group == group)
			return probe;
	}
	return NULL;
}

static struct perf_event_attr attr_of(const struct opener *opener, size_t index)
{
	const struct verdict *verdict = &opener->verdicts[index];

	return attrs_event(opener->plan, &opener->plan->parts[index],
			   verdict->unsampled ? 0 : opener->frequency,
			   verdict->user_only);
}

static bool add_part(struct opener *opener, size_t index, int tid, int cpu,
		     size_t first)
{
	const struct plan_part *part = &opener->plan->parts[index];
	struct table_event *event = &opener->table->events[part->event];
	struct verdict *verdict = &opener->verdicts[index];
	struct probe *leader = find_leader(opener, first, part);
	struct probe wanted = { .role = PROBE_EVENT,
				.part = &part->how,
				.index = part->event,
				.tid = tid,
				.cpu = cpu,
				.multiplexed = !attrs_is_software(&part->how) };
	struct probe *probe;
	int denial = 0;

	while (!(probe = opener_add(opener, attr_of(opener, index), wanted,
				    leader))) {
		if (is_out_of_room() || (verdict->known && !is_just_absent()))
			return table_fail(opener->table, STAGE_EVENTS);
		if (verdict->known || errno == ESRCH)
			return true;
		if (errno == EACCES)
			denial = errno;
		if (!relax(opener->plan, part, verdict)) {
			/* Some devices cannot leave the kernel out. */
			event->error =
				denial && errno == EINVAL ? denial : errno;
			verdict->failed = !is_just_absent();
			return true;
		}
	}
	verdict->known = true;
	event->flags |= (verdict->user_only ? EVENT_USER_ONLY : 0) |
			(verdict->unsampled ? 0 : EVENT_SAMPLED);
	if (leader)
		leader->multiplexed |= probe->multiplexed;
	return true;
}

/* A group's members share its leader's fate. */
static void join_groups(struct opener *opener, size_t first)
{
	struct perf_fds *probes = opener->probes;

	for (size_t i = first; i < probes->count; i++) {
		struct probe *probe = &probes->list[i];
		struct plan_part part = { .event = probe->index };

		if (!probe->leads)
			probe->multiplexed =
				find_leader(opener, first, &part)->multiplexed;
	}
}

static bool add_place(struct opener *opener, int tid, int cpu)
{
	const struct plan *plan = opener->plan;
	struct probe threads = { .role = PROBE_THREADS,
				 .tid = tid,
				 .cpu = cpu };
	size_t first = opener->probes->count;
	bool opened = opener_add(opener, attrs_threads(), threads, NULL);

	if (!opened && errno == EINVAL && !opener->probes->follows_forks) {
		opener->probes->follows_forks = true;
		opened = opener_add(opener, attrs_threads(), threads, NULL);
	}
	if (!opened && (errno == ESRCH || errno == ENODEV))
		return true;

	/* All probes share its attributes, so the kernel is too old for them.
	 */
	if (!opened && errno == EINVAL)
		errno = E2BIG;

	/* Otherwise each event will fail in turn, and say why. */
	if (!opened && (is_out_of_room() || errno == E2BIG || errno == EPERM))
		return table_fail(opener->table, STAGE_EVENTS);
	for (size_t i = 0; i < plan->part_count; i++)
		if (plan->parts[i].how.cpu == -1 &&
		    !opener->verdicts[i].failed &&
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
		size_t first = opener->probes->count;

		if (device->cpu == -1 || opener->verdicts[i].unsampled)
			continue;
		for (size_t j = i; j < plan->part_count; j++) {
			if (!is_same_device(device, &plan->parts[j].how))
				continue;
			opener->verdicts[j].unsampled = true;
			if (!add_part(opener, j, -1, device->cpu, first))
				return false;
		}
	}
	return true;
}

/* A sum that lacks one of its devices would be wrong. */
static void judge_events(struct opener *opener)
{
	const struct plan *plan = opener->plan;
	bool opened[EVENTS_MAX] = { 0 };
	bool broken[EVENTS_MAX] = { 0 };

	for (size_t i = 0; i < plan->part_count; i++) {
		const struct plan_part *part = &plan->parts[i];

		opened[part->event] |= opener->verdicts[i].known;
		broken[part->event] |=
			part->how.cpu != -1 && !opener->verdicts[i].known;
	}
	for (size_t i = 0; i < plan->event_count; i++) {
		uint64_t *error = &opener->table->events[i].error;

		opened[i] |= plan->events[i].is_aux;
		*error = opened[i] && !broken[i] ? 0 : *error ?: ESRCH;
	}
}

bool opener_add_events(struct opener *opener)
{
	const struct perf_fds *probes = opener->probes;
	bool all = opener->plan->system_wide;

	opener->frequency = attrs_frequency();
	for (size_t i = 0; i < (all ? 1 : probes->tid_count); i++)
		for (size_t j = 0; j < opener->cpu_count; j++)
			if (!add_place(opener, all ? -1 : probes->tids[i],
				       opener->cpus[j]))
				return false;
	if (!add_devices(opener))
		return false;
	judge_events(opener);
	return true;
}
