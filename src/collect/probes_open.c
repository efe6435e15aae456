/* Opening the probes, and finding out on the way what the kernel allows. */
#include "collect/attrs.h"
#include "collect/probes.h"
#include "collect/system.h"

#include <errno.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	FEED_SIZE = 1 << 20,
	FEED_SIZE_MIN = 1 << 16,
	RECORDING_SIZE = 1 << 25,
	RECORDING_TOTAL_SIZE = 1 << 27,
};

/* What the first opening of a part has shown. */
struct verdict {
	bool known, failed;
	bool user_only, unsampled;
};

struct opener {
	struct probes *probes;
	const struct plan *plan;
	struct table *table;
	struct verdict verdicts[EVENT_PARTS_MAX];
	int cpus[CPUS_MAX];
	size_t cpu_count;
	bool follows_forks; /* before Linux 5.13, new threads imply these */
};

static bool fail(struct opener *opener, enum table_stage stage)
{
	opener->table->stage = stage;
	opener->table->error = errno;
	return false;
}

/* Open PROBE, in LEADER's group if that is not NULL. NULL leaves errno set. */
static struct probe *add(struct opener *opener, struct perf_event_attr attr,
			 struct probe probe, const struct probe *leader)
{
	struct probes *probes = opener->probes;

	attr.disabled = probe.leads = !leader;
	attr.inherit = probe.tid != -1 && probe.cpu != -1;
#ifdef PERF_ATTR_SIZE_VER7
	attr.inherit_thread = attr.inherit && !opener->follows_forks;
#endif
	probe.sample_type = attr.sample_type;
	probe.regs_mask = attr.sample_regs_user;
	probe.on_timer = attr.freq || attr.sample_period > 1;
	probe.fd =
		(int)syscall(SYS_perf_event_open, &attr, probe.tid, probe.cpu,
			     leader ? leader->fd : -1, PERF_FLAG_FD_CLOEXEC);
	if (probe.fd < 0)
		return NULL;
	ioctl(probe.fd, PERF_EVENT_IOC_ID, &probe.id);
	probes->list[probes->count] = probe;
	return &probes->list[probes->count++];
}

/* Close all but the first COUNT, keeping errno. */
static void drop_to(struct probes *probes, size_t count)
{
	int cause = errno;

	while (probes->count > count)
		close(probes->list[--probes->count].fd);
	errno = cause;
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

	if (errno == EACCES || errno == EPERM) {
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

static bool add_part(struct opener *opener, size_t index, int tid, int cpu,
		     size_t first)
{
	const struct plan_part *part = &opener->plan->parts[index];
	struct table_event *event = &opener->table->events[part->event];
	struct verdict *verdict = &opener->verdicts[index];
	struct probe *leader = find_leader(opener, first, part);
	struct probe wanted = { .role = PROBE_EVENT,
				.index = part->event,
				.tid = tid,
				.cpu = cpu,
				.multiplexed = !attrs_is_software(&part->how) };
	struct probe *probe;
	int denial = 0;

	while (!(
		probe = add(opener,
			    attrs_event(opener->plan, part, !verdict->unsampled,
					verdict->user_only),
			    wanted, leader))) {
		if (is_out_of_room() || (verdict->known && !is_just_absent()))
			return fail(opener, STAGE_EVENTS);
		if (verdict->known || errno == ESRCH)
			return true;
		if (errno == EACCES || errno == EPERM)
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
	struct probes *probes = opener->probes;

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
	bool opened = add(opener, attrs_threads(), threads, NULL);

	if (!opened && errno == EINVAL && !opener->follows_forks) {
		opener->follows_forks = true;
		opened = add(opener, attrs_threads(), threads, NULL);
	}
	if (!opened && (errno == ESRCH || errno == ENODEV))
		return true;

	/* Otherwise each event will fail in turn, and say why. */
	if (!opened && is_out_of_room())
		return fail(opener, STAGE_EVENTS);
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

/* Without them we still count, so a failure is only noted. */
static void add_exits(struct opener *opener)
{
	struct probes *probes = opener->probes;
	struct perf_event_attr attr = attrs_exit(opener->plan->runtime.exit_at);
	size_t before = probes->count;

	for (size_t i = 0; i < probes->tid_count; i++)
		for (size_t j = 0; j < opener->cpu_count; j++) {
			struct probe exit = { .role = PROBE_EXIT,
					      .tid = probes->tids[i],
					      .cpu = opener->cpus[j] };

			if (!add(opener, attr, exit, NULL) && errno != ESRCH &&
			    errno != ENODEV) {
				drop_to(probes, before);
				return;
			}
		}
	opener->table->flags |= TABLE_SEES_EXITS;
}

static bool add_watch(struct opener *opener, int tid)
{
	const struct plan *plan = opener->plan;
	struct probes *probes = opener->probes;
	struct watch *watch = &probes->watches[probes->watch_count];
	struct probe probe = { .role = PROBE_SWITCH,
			       .index = probes->watch_count,
			       .tid = tid,
			       .cpu = -1 };
	const struct probe *leader =
		add(opener, attrs_switch(plan->runtime.switch_at), probe, NULL);

	if (!leader)
		return errno == ESRCH || fail(opener, STAGE_BREAKPOINT);
	*watch = (struct watch){ .tid = tid, .fd = leader->fd };
	probe.role = PROBE_MEMBER;
	for (size_t i = 0; i < plan->part_count; i++) {
		const struct plan_part *part = &plan->parts[i];
		const struct verdict *verdict = &opener->verdicts[i];

		if (part->how.cpu != -1 || !verdict->known)
			continue;
		errno = E2BIG;
		if (watch->member_count == WATCH_MEMBERS_MAX ||
		    !add(opener,
			 attrs_event(plan, part, false, verdict->user_only),
			 probe, leader))
			return fail(opener, STAGE_GROUP);
		watch->events[watch->member_count++] = part->event;
	}
	probe.role = PROBE_LOCATOR;
	probes->watch_count++;
	return add(opener, attrs_locator(), probe, NULL) ||
	       fail(opener, STAGE_GROUP);
}

static bool add_watches(struct opener *opener)
{
	const struct plan_runtime *runtime = &opener->plan->runtime;
	struct probes *probes = opener->probes;
	bool all = !runtime->scheduler_count;
	const int *tids = all ? probes->tids : runtime->schedulers;
	size_t count = all ? probes->tid_count : runtime->scheduler_count;
	size_t before = probes->count;

	for (size_t i = 0; i < count && i < PLAN_SCHEDULERS_MAX; i++)
		if (!add_watch(opener, tids[i])) {
			drop_to(probes, before);
			probes->watch_count = 0;
			return false;
		}
	probes_each (probe, probes)
		probe->held = probe->role == PROBE_EVENT &&
			      probe->multiplexed &&
			      probes_watch_of(probes, probe->tid);
	opener->table->flags |= TABLE_EXACT;
	return true;
}

/* The first that samples on a CPU, or in a watch, has the others' buffer. */
static bool map_feeds(struct probes *probes, size_t size)
{
	int owners[CPUS_MAX + PLAN_SCHEDULERS_MAX] = { 0 };

	probes_each (probe, probes) {
		int *owner = &owners[probe->cpu == -1 ? CPUS_MAX + probe->index
						      : probe->cpu];

		if (!probe->sample_type || *owner)
			continue;
		if (!feed_init(&probes->feeds[probes->feed_count], probe->fd,
			       size))
			return false;
		probes->feed_count++;
		*owner = probe->fd + 1;
	}
	probes_each (probe, probes) {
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
	struct probes *probes = opener->probes;
	bool recording = opener->plan->recording.stack_size;
	size_t size = recording ? RECORDING_SIZE : FEED_SIZE;

	while (recording && size > FEED_SIZE &&
	       size * opener->cpu_count > RECORDING_TOTAL_SIZE)
		size /= 2;
	for (; !map_feeds(probes, size); size /= 2) {
		if ((errno != EPERM && errno != ENOMEM) ||
		    size == (size_t)FEED_SIZE_MIN << recording)
			return fail(opener, STAGE_BUFFERS);
		while (probes->feed_count)
			feed_fini(&probes->feeds[--probes->feed_count]);
	}
	return true;
}

static bool find_threads(struct opener *opener)
{
	struct probes *probes = opener->probes;
	char path[32] = "/proc/self/task";

	if (!opener->plan->pid)
		return true;
	if (!opener->table->helper_tid)
		snprintf(path, sizeof(path), "/proc/%d/task",
			 opener->plan->pid);

	long count = system_list(path, probes->tids, PROBES_THREADS_MAX);

	if (count > PROBES_THREADS_MAX)
		errno = E2BIG;
	if (count < 0 || count > PROBES_THREADS_MAX)
		return fail(opener, STAGE_THREADS);
	for (long i = 0; i < count; i++)
		if ((uint64_t)probes->tids[i] != opener->table->helper_tid)
			probes->tids[probes->tid_count++] = probes->tids[i];
	return true;
}

bool probes_open(struct probes *probes, const struct plan *plan,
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
	probes->capacity = (probes->tid_count + 1) * (opener.cpu_count + 1) *
			   (plan->part_count + 2);
	probes->list =
		system_map(probes->capacity * sizeof(*probes->list), false);
	if (!probes->list)
		return fail(&opener, STAGE_MEMORY);

	for (size_t i = 0; i < (plan->system_wide ? 1 : probes->tid_count); i++)
		for (size_t j = 0; j < opener.cpu_count; j++)
			if (!add_place(&opener,
				       plan->system_wide ? -1 : probes->tids[i],
				       opener.cpus[j]))
				return false;
	if (!add_devices(&opener))
		return false;
	judge_events(&opener);
	if (plan->mode != MODE_SAMPLE && !add_watches(&opener) &&
	    plan->mode == MODE_EXACT)
		return false;
	if (plan->runtime.exit_at)
		add_exits(&opener);
	return add_feeds(&opener);
}
