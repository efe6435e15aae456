#include "perf/collector/collector.h"

#include "base/clock.h"
#include "base/util.h"
#include "perf/collector/aux_events.h"
#include "perf/collector/records.h"
#include "perf/collector/system.h"

#include <errno.h>
#include <sys/epoll.h>

enum {
	TICK_NS = 100000000, /* how stale the table in a core may be */
	TAP_TICK_MS = 10,    /* and its reels */

	/* Early, to see soon whether the hardware counters are shared. */
	FIRST_TICK_NS = 20000000,

	/* Breakpoints get this share of the time, and a burst of 1% of it. */
	BUDGET_PER_MILLE = 15,
	BURST_NS_MAX = 20000000,
};

struct collector {
	const struct plan *plan;
	struct table *table;
	struct collector_callbacks *host;
	int epoll;

	uint64_t started, next_tick, next_interval;
	/* What breakpoints may have cost by the time ALLOWED_AT. */
	uint64_t allowed_ns, allowed_at;
	struct table_row *intervals[TABLE_INTERVALS_MAX];
	size_t interval_count;

	struct perf_fds probes;
	struct aux_events taps;
	struct records intake;
};

/* With SETTLE, the totals are brought up to date too. */
static void drain(struct collector *collector, bool settle)
{
	(settle ? records_settle : records_drain)(&collector->intake);
	aux_events_drain(&collector->taps);
}

static uint64_t earlier(uint64_t time, uint64_t other)
{
	return other && other < time ? other : time;
}

static uint64_t burst_of(const struct plan *plan)
{
	return earlier(BURST_NS_MAX, plan->duration_ns / 100);
}

static void go_on_by_samples(struct collector *collector)
{
	struct perf_fds *probes = &collector->probes;

	perf_fds_switch(probes, PROBE_SWITCH, false, false);
	collector->intake.exact_until = clock_now();
	perf_fds_switch(probes, PROBE_EVENT, true, true);
	drain(collector, false);
	collector->table->flags &= ~(uint64_t)TABLE_EXACT;
}

/* Exact mode needs the hardware counters all the time. */
static void check_watches(struct collector *collector)
{
	struct perf_fds *probes = &collector->probes;

	for (size_t i = 0; i < probes->switch_group_count; i++)
		if (probes->watches[i].multiplexed &&
		    (collector->table->flags & TABLE_EXACT)) {
			go_on_by_samples(collector);
			errno = EBUSY;
			table_fail(collector->table, STAGE_GROUP);
		}
}

/* Give up the breakpoint at the switch, and then that at the exit. */
static void keep_to_budget(struct collector *collector, uint64_t now)
{
	struct perf_fds *probes = &collector->probes;
	struct table *table = collector->table;
	uint64_t burst = burst_of(collector->plan);
	uint64_t spent = collector->intake.breakpoints_ns;

	collector->allowed_ns +=
		(now - collector->allowed_at) / 1000 * BUDGET_PER_MILLE;
	collector->allowed_ns = earlier(spent + burst, collector->allowed_ns);
	collector->allowed_at = now;
	if (spent <= collector->allowed_ns)
		return;
	if (table->flags & TABLE_EXACT) {
		go_on_by_samples(collector);
		table->flags |= TABLE_TOO_FAST;
	} else {
		perf_fds_switch(probes, PROBE_EXIT, false, false);
		table->flags &= ~(uint64_t)TABLE_SEES_EXITS;
	}
	collector->allowed_ns = collector->intake.breakpoints_ns + burst / 2;
}

/* The oldest make room for the newest. */
static void add_interval(struct collector *collector)
{
	struct table *table = collector->table;
	struct table_row **row =
		&collector->intervals[collector->interval_count %
				      TABLE_INTERVALS_MAX];

	if (!*row)
		*row = rows_append(&collector->intake.tally.rows, ROW_INTERVAL,
				   0);
	if (!*row)
		return;
	(*row)->key = table->elapsed_ns;
	(*row)->number = ++collector->interval_count;
	for (size_t i = 0; i < table->event_count; i++)
		(*row)->counts[i] = table->events[i].count;
}

/* Being stopped and resumed by a debugger ends the wait too. */
static void wait_for_work(struct collector *collector)
{
	uint64_t elapsed = clock_now() - collector->started;
	uint64_t until =
		earlier(earlier(collector->next_tick, collector->next_interval),
			collector->plan->duration_ns);
	struct epoll_event ready[16];
	int timeout = clock_timeout(elapsed, until);

	if (collector->taps.count && timeout > TAP_TICK_MS)
		timeout = TAP_TICK_MS;
	epoll_wait(collector->epoll, ready, COUNT_OF(ready), timeout);
}

/* Another that has come meanwhile is still to be carried out. */
static void clear_request(struct table *table, uint64_t done)
{
	__atomic_compare_exchange_n(&table->request, &done, REQUEST_NONE, false,
				    __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
}

/* False once it is over. */
static bool step(struct collector *collector)
{
	const struct plan *plan = collector->plan;
	struct table *table = collector->table;

	if (!__atomic_load_n(&table->request, __ATOMIC_ACQUIRE))
		wait_for_work(collector);

	uint64_t request = __atomic_load_n(&table->request, __ATOMIC_ACQUIRE);
	uint64_t now = clock_now();
	uint64_t elapsed = now - collector->started;
	bool expired = plan->duration_ns && elapsed >= plan->duration_ns;
	bool interval_over =
		plan->interval_ns && elapsed >= collector->next_interval;

	if (request || expired || interval_over ||
	    elapsed >= collector->next_tick) {
		table->elapsed_ns = elapsed;
		collector->next_tick = elapsed + TICK_NS;
		if (expired || request == REQUEST_STOP)
			return false;
		drain(collector, true);
	} else {
		drain(collector, false);
	}
	if (interval_over) {
		add_interval(collector);
		collector->next_interval = elapsed + plan->interval_ns -
					   elapsed % plan->interval_ns;
	}
	check_watches(collector);
	if (plan->mode == MODE_AUTO)
		keep_to_budget(collector, now);
	if (request) {
		clear_request(table, request);
		collector->host->report(collector->host);
	}
	return true;
}

/* A thread that has exited leaves its descriptors readable for ever. */
static bool wake_for(struct collector *collector, int fd)
{
	struct epoll_event edge = { .events = EPOLLIN | EPOLLET };

	return fd < 0 ||
	       epoll_ctl(collector->epoll, EPOLL_CTL_ADD, fd, &edge) == 0;
}

static bool prepare(struct collector *collector)
{
	struct perf_fds *probes = &collector->probes;
	struct aux_events *taps = &collector->taps;
	bool ok = collector->epoll >= 0 &&
		  wake_for(collector, collector->host->wake_fd);

	/* The device comes first: its rings need the most locked memory. */
	if (ok && (!aux_events_open(taps, collector->plan, collector->table) ||
		   !perf_fds_open(probes, collector->plan, collector->table)))
		return false;
	for (size_t i = 0; ok && i < taps->count; i++)
		ok = wake_for(collector, taps->list[i].device.fd) &&
		     wake_for(collector, taps->list[i].marks.fd);
	for (size_t i = 0; ok && i < probes->ring_buffer_count; i++)
		ok = wake_for(collector, probes->feeds[i].fd);
	return ok || table_fail(collector->table, STAGE_DESCRIPTORS);
}

static void switch_all(struct collector *collector, bool on)
{
	struct perf_fds *probes = &collector->probes;

	aux_events_switch(&collector->taps, on);
	for (enum probe_role role = 0; role <= PROBE_LOCATOR; role++)
		perf_fds_switch(probes, role, false, on);
	if (!on)
		perf_fds_switch(probes, PROBE_EVENT, true, false);
}

static void count(struct collector *collector)
{
	struct table *table = collector->table;

	switch_all(collector, true);
	collector->started = clock_now();
	clear_request(table, REQUEST_START);
	table->state = TABLE_COUNTING;
	collector->host->report(collector->host);

	/* The time for which the program was stopped is not in the window. */
	if (collector->host->report_may_stop)
		collector->started = clock_now();
	collector->allowed_at = collector->started;
	while (step(collector))
		;
	if (table->request != REQUEST_STOP) {
		table->state = TABLE_EXPIRED;
		collector->host->report(collector->host);
	}
	switch_all(collector, false);
	drain(collector, true);
	check_watches(collector);
	if (collector->plan->interval_ns)
		add_interval(collector);
}

void collector_run(const struct plan *plan, struct table *table,
		   struct collector_callbacks *host)
{
	struct collector *collector = system_map(sizeof(*collector), false);

	if (!collector) {
		table->error = ENOMEM;
		table->state = TABLE_FAILED;
		return;
	}
	collector->plan = plan;
	collector->table = table;
	collector->host = host;
	collector->epoll = epoll_create1(EPOLL_CLOEXEC);
	collector->next_tick = FIRST_TICK_NS;
	collector->next_interval = plan->interval_ns;
	collector->allowed_ns = burst_of(plan);
	records_init(&collector->intake, plan, table, &collector->probes, host);

	bool ok = prepare(collector);

	if (ok)
		count(collector);
	perf_fds_close(&collector->probes);
	aux_events_close(&collector->taps);
	close_indirect(&collector->epoll);
	system_unmap(collector, sizeof(*collector));
	__atomic_store_n(&table->state, ok ? TABLE_DONE : TABLE_FAILED,
			 __ATOMIC_RELEASE);
}
