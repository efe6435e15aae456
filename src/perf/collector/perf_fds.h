/*
 * The open perf events of a plan.
 *
 * Each event is opened for each thread and CPU, and new threads inherit it. It
 * must be per CPU, because an inherited event can sample only into a buffer of
 * one CPU. In exact mode, a scheduler's thread also has a switch_group.
 */
#pragma once

#include "perf/collector/plan.h"
#include "perf/collector/ring_buffer.h"
#include "perf/collector/sample.h"
#include "perf/collector/table.h"

enum {
	SWITCH_GROUP_MEMBERS_MAX = 2 * EVENTS_MAX,
};

enum perf_fd_role {
	ROLE_EVENT,
	ROLE_THREADS, /* it reports new threads */
	ROLE_EXIT,
	ROLE_SWITCH,  /* it leads a switch_group */
	ROLE_MEMBER,  /* of a switch_group */
	ROLE_LOCATOR, /* a timer, for a coroutine that never switches */
};

struct perf_fd {
	uint64_t id; /* rising, in the order of opening */
	uint64_t sample_type, regs_mask;
	uint64_t period; /* for samples that do not have their own */
	const struct event_part *part; /* NULL unless it counts an event */
	int fd;
	int tid, cpu; /* either may be -1 */
	uint8_t role;
	uint16_t index;	       /* of its event, or of its switch_group */
	bool leads;	       /* it is a group's leader, or alone */
	bool multiplexed;      /* its group needs hardware counters */
	bool paused_for_group; /* a switch_group needs those counters */
	bool on_timer;
	uint64_t count, enabled_ns, running_ns; /* as last read */
};

/*
 * A perf group: a breakpoint at the switch, a counter of each event, and the
 * locator. The locator is a member because older kernels share a thread's
 * buffer only within a group.
 */
struct switch_group {
	int tid, fd;
	unsigned member_count;
	uint8_t events[SWITCH_GROUP_MEMBERS_MAX];
	uint64_t enabled_ns, running_ns;
	bool has_hardware;
	bool multiplexed; /* it has missed switches, so it is useless */

	/* Switches, then members: as last read, and as added to rows so far. */
	uint64_t read[1 + SWITCH_GROUP_MEMBERS_MAX],
		attributed[1 + SWITCH_GROUP_MEMBERS_MAX];
	uint64_t left_sp; /* at the last switch */
	uint64_t sp;	  /* as seen since then, or 0 */
};

struct perf_fds {
	const struct plan *plan;
	struct table *table;
	struct perf_fd *list;
	size_t count, capacity;
	int tids[PLAN_THREADS_MAX]; /* the threads at the start */
	size_t tid_count;
	struct switch_group *groups;
	size_t group_count, group_capacity;
	struct ring_buffer buffers[CPUS_MAX + PLAN_THREADS_MAX];
	size_t buffer_count;
	bool follows_forks; /* before Linux 5.13, child processes inherit too */
};

/* While a group waits for hardware counters, its breakpoint is off too. */
static inline void switch_group_check_times(struct switch_group *group,
					    const struct group_reading *reading)
{
	enum { ROUNDING_NS = 10000 };

	group->multiplexed |=
		group->has_hardware &&
		reading->enabled_ns > reading->running_ns + ROUNDING_NS;
}

#define perf_fds_each(perf_fd, fds)                                            \
	for (struct perf_fd *perf_fd = (fds)->list;                            \
	     perf_fd < (fds)->list + (fds)->count; perf_fd++)

/*
 * Open the events, disabled, into zeroed FDS. Each event's error and the cause
 * of a failure are recorded in TABLE. Call perf_fds_close after a failure too.
 */
bool perf_fds_open(struct perf_fds *fds, const struct plan *plan,
		   struct table *table);
void perf_fds_close(struct perf_fds *fds);

/* Close all but the first COUNT, keeping errno. */
void perf_fds_drop_to(struct perf_fds *fds, size_t count);

/* Release only the ring buffers. */
void perf_fds_unmap(struct perf_fds *fds);

/* Enable or disable the events of ROLE whose paused_for_group is PAUSED. */
void perf_fds_set_enabled(struct perf_fds *fds, enum perf_fd_role role,
			  bool paused, bool on);

/* Read every counter and every switch_group. */
void perf_fds_read(struct perf_fds *fds);

/* NULL if there is none. */
const struct perf_fd *perf_fds_find(const struct perf_fds *fds, uint64_t id);
struct switch_group *perf_fds_group_of(struct perf_fds *fds, int tid);
