/*
 * The perf events that a plan needs, open.
 *
 * Each event is opened for each thread and CPU, and inherited by new threads:
 * the kernel lets an inherited event sample only into a buffer of one CPU. In
 * exact mode a scheduler's thread also has a watch.
 */
#pragma once

#include "perf/collector/plan.h"
#include "perf/collector/ring_buffer.h"
#include "perf/collector/sample.h"
#include "perf/collector/table.h"

enum {
	SWITCH_GROUP_MEMBERS_MAX = 2 * EVENTS_MAX,
};

enum probe_role {
	PROBE_EVENT,
	PROBE_THREADS, /* it reports new ones */
	PROBE_EXIT,
	PROBE_SWITCH,  /* it leads a watch */
	PROBE_MEMBER,  /* of a watch */
	PROBE_LOCATOR, /* it finds a coroutine that never switches */
};

struct probe {
	uint64_t id; /* rising, in the order of opening */
	uint64_t sample_type, regs_mask;
	uint64_t period; /* for samples that do not have their own */
	const struct event_part *part; /* NULL unless it is of an event */
	int fd;
	int tid, cpu; /* either may be -1 */
	uint8_t role;
	uint16_t index;	  /* of its event, or else of its watch */
	bool leads;	  /* it is in no other's group */
	bool multiplexed; /* its group needs hardware counters */
	bool held;	  /* off, so that a watch has those counters */
	bool on_timer;
	uint64_t count, enabled_ns, running_ns; /* as last read */
};

/*
 * A breakpoint at the switch, in a group with a counter of each event and then
 * the locator. Older kernels share a thread's buffer only within such a group.
 */
struct switch_group {
	int tid, fd;
	unsigned member_count;
	uint8_t events[SWITCH_GROUP_MEMBERS_MAX];
	uint64_t enabled_ns, running_ns;
	bool has_hardware;
	bool multiplexed; /* it has missed switches, and so is of no more use */

	/* The switches, then the members: as last read, and as given out. */
	uint64_t read[1 + SWITCH_GROUP_MEMBERS_MAX],
		given[1 + SWITCH_GROUP_MEMBERS_MAX];
	uint64_t left_sp; /* at the last switch */
	uint64_t sp;	  /* as seen since then, or 0 */
};

struct perf_fds {
	const struct plan *plan;
	struct table *table;
	struct probe *list;
	size_t count, capacity;
	int tids[PLAN_THREADS_MAX]; /* those at the start */
	size_t tid_count;
	struct switch_group *watches;
	size_t switch_group_count, switch_group_capacity;
	struct ring_buffer feeds[CPUS_MAX + PLAN_THREADS_MAX];
	size_t ring_buffer_count;
	bool follows_forks; /* before Linux 5.13, new threads imply these */
};

/* While a group waits for hardware counters, its breakpoint is off too. */
static inline void switch_group_check_times(struct switch_group *watch,
					    const struct group_reading *reading)
{
	enum {
		ROUNDING_NS = 10000
	};

	watch->multiplexed |=
		watch->has_hardware &&
		reading->enabled_ns > reading->running_ns + ROUNDING_NS;
}

#define perf_fds_each(probe, probes)                                           \
	for (struct probe *probe = (probes)->list;                             \
	     probe < (probes)->list + (probes)->count; probe++)

/*
 * Open everything, still off, into zeroed PROBES. What cannot be opened, and
 * why all has failed, is recorded in TABLE. It needs perf_fds_close either way.
 */
bool perf_fds_open(struct perf_fds *probes, const struct plan *plan,
		   struct table *table);
void perf_fds_close(struct perf_fds *probes);

/* Close all but the first COUNT, keeping errno. */
void perf_fds_drop_to(struct perf_fds *probes, size_t count);

/* Release the feeds only. */
void perf_fds_unmap(struct perf_fds *probes);

/* Turn on or off those of ROLE that are HELD, or are not. */
void perf_fds_switch(struct perf_fds *probes, enum probe_role role, bool held,
		     bool on);

/* Read every counter, and every watch. */
void perf_fds_read(struct perf_fds *probes);

/* NULL if there is none. */
const struct probe *perf_fds_find(const struct perf_fds *probes, uint64_t id);
struct switch_group *perf_fds_watch_of(struct perf_fds *probes, int tid);
