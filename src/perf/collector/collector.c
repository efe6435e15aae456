#include "perf/collector/collector.h"

#include "base/clock.h"
#include "base/util.h"
#include "perf/collector/aux_events.h"
#include "perf/collector/records.h"
#include "perf/collector/system.h"

#include <errno.h>
#include <sys/epoll.h>

enum {
	TICK_NS = 100000000, /* the table in a core is at most this old */
	AUX_TICK_MS = 10,    /* and its AUX histories */

	/*
	 * The first tick is early, to find out soon if counters are
	 * multiplexed.
	 */
	FIRST_TICK_NS = 20000000,

	/*
	 * Breakpoints may cost this share of the time, and in a burst 1% of the
	 * duration.
	 */
	BUDGET_PER_MILLE = 15,
	BURST_NS_MAX = 20000000,
};

struct collector {
	const struct plan *plan;
	struct table *table;
	struct collector_callbacks *callbacks;
	int epoll;

	uint64_t started, next_tick, next_interval;
	/* The most that breakpoints may have cost by the time ALLOWED_AT. */
	uint64_t allowed_ns, allowed_at;
	struct table_row *intervals[TABLE_INTERVALS_MAX];
	size_t interval_count;

	struct perf_fds fds;
	struct aux_events aux;
	struct records records;
};

static void drain(struct collector *collector, bool with_totals)
{
	(with_totals ? records_update_totals
		     : records_drain)(&collector->records);
	aux_events_drain(&collector->aux);
}

static uint64_t lesser_nonzero(uint64_t time, uint64_t other)
{
	return other && other < time ? other : time;
}

static uint64_t burst_of(const struct plan *plan)
{
	return lesser_nonzero(BURST_NS_MAX, plan->duration_ns / 100);
}

static void fall_back_to_sampling(struct collector *collector)
{
	struct perf_fds *fds = &collector->fds;

	perf_fds_set_enabled(fds, ROLE_SWITCH, false, false);
	collector->records.exact_until = clock_now();
	perf_fds_set_enabled(fds, ROLE_EVENT, true, true);
	drain(collector, false);
	collector->table->flags &= ~(uint64_t)TABLE_EXACT;
}

/* Exact mode needs the hardware counters all the time. */
static void check_groups(struct collector *collector)
{
	struct perf_fds *fds = &collector->fds;

	for (size_t i = 0; i < fds->group_count; i++)
		if (fds->groups[i].multiplexed &&
		    (collector->table->flags & TABLE_EXACT)) {
			fall_back_to_sampling(collector);
			errno = EBUSY;
			table_fail(collector->table, STAGE_GROUP);
		}
}

/*
 * If breakpoints cost too much, drop first that at the switch, then that at the
 * exit.
 */
static void keep_to_budget(struct collector *collector, uint64_t now)
{
	struct perf_fds *fds = &collector->fds;
	struct table *table = collector->table;
	uint64_t burst = burst_of(collector->plan);
	uint64_t spent = collector->records.breakpoints_ns;

	collector->allowed_ns +=
		(now - collector->allowed_at) / 1000 * BUDGET_PER_MILLE;
	collector->allowed_ns =
		lesser_nonzero(spent + burst, collector->allowed_ns);
	collector->allowed_at = now;
	if (spent <= collector->allowed_ns)
		return;
	if (table->flags & TABLE_EXACT) {
		fall_back_to_sampling(collector);
		table->flags |= TABLE_TOO_FAST;
	} else {
		perf_fds_set_enabled(fds, ROLE_EXIT, false, false);
		table->flags &= ~(uint64_t)TABLE_SEES_EXITS;
	}
	collector->allowed_ns = collector->records.breakpoints_ns + burst / 2;
}

/* Record the totals so far. When the rows are full, reuse the oldest. */
static void add_interval(struct collector *collector)
{
	struct table *table = collector->table;
	struct table_row **row =
		&collector->intervals[collector->interval_count %
				      TABLE_INTERVALS_MAX];

	if (!*row)
		*row = rows_append(&collector->records.attribution.rows,
				   ROW_INTERVAL, 0);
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
	uint64_t until = lesser_nonzero(
		lesser_nonzero(collector->next_tick, collector->next_interval),
		collector->plan->duration_ns);
	struct epoll_event ready[16];
	int timeout = clock_timeout(elapsed, until);

	if (collector->aux.count && timeout > AUX_TICK_MS)
		timeout = AUX_TICK_MS;
	epoll_wait(collector->epoll, ready, COUNT_OF(ready), timeout);
}

/* Keep any newer request that has arrived meanwhile. */
static void clear_request(struct table *table, uint64_t done)
{
	__atomic_compare_exchange_n(&table->request, &done, REQUEST_NONE, false,
				    __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
}

/* Wait and do one round of work. False when counting is over. */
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
	check_groups(collector);
	if (plan->mode == MODE_AUTO)
		keep_to_budget(collector, now);
	if (request) {
		clear_request(table, request);
		collector->callbacks->report(collector->callbacks);
	}
	return true;
}

/* Edge-triggered, since an exited thread's descriptors stay readable. */
static bool wake_for(struct collector *collector, int fd)
{
	struct epoll_event edge = { .events = EPOLLIN | EPOLLET };

	return fd < 0 ||
	       epoll_ctl(collector->epoll, EPOLL_CTL_ADD, fd, &edge) == 0;
}

static bool prepare(struct collector *collector)
{
	struct perf_fds *fds = &collector->fds;
	struct aux_events *aux = &collector->aux;
	bool ok = collector->epoll >= 0 &&
		  wake_for(collector, collector->callbacks->wake_fd);

	/* The device comes first: its rings need the most locked memory. */
	if (ok && (!aux_events_open(aux, collector->plan, collector->table) ||
		   !perf_fds_open(fds, collector->plan, collector->table)))
		return false;
	for (size_t i = 0; ok && i < aux->count; i++)
		ok = wake_for(collector, aux->list[i].device.fd) &&
		     wake_for(collector, aux->list[i].marks.fd);
	for (size_t i = 0; ok && i < fds->buffer_count; i++)
		ok = wake_for(collector, fds->buffers[i].fd);
	return ok || table_fail(collector->table, STAGE_DESCRIPTORS);
}

static void set_all_enabled(struct collector *collector, bool on)
{
	struct perf_fds *fds = &collector->fds;

	aux_events_set_enabled(&collector->aux, on);
	for (enum perf_fd_role role = 0; role <= ROLE_LOCATOR; role++)
		perf_fds_set_enabled(fds, role, false, on);
	if (!on)
		perf_fds_set_enabled(fds, ROLE_EVENT, true, false);
}

static void count(struct collector *collector)
{
	struct table *table = collector->table;

	set_all_enabled(collector, true);
	collector->started = clock_now();
	clear_request(table, REQUEST_START);
	table->state = TABLE_COUNTING;
	collector->callbacks->report(collector->callbacks);

	/* The time for which the program was stopped is not in the window. */
	if (collector->callbacks->report_may_stop)
		collector->started = clock_now();
	collector->allowed_at = collector->started;
	while (step(collector))
		;
	if (table->request != REQUEST_STOP) {
		table->state = TABLE_EXPIRED;
		collector->callbacks->report(collector->callbacks);
	}
	set_all_enabled(collector, false);
	drain(collector, true);
	check_groups(collector);
	if (collector->plan->interval_ns)
		add_interval(collector);
}

void collector_run(const struct plan *plan, struct table *table,
		   struct collector_callbacks *callbacks)
{
	struct collector *collector = system_map(sizeof(*collector), false);

	if (!collector) {
		table->error = ENOMEM;
		table->state = TABLE_FAILED;
		return;
	}
	collector->plan = plan;
	collector->table = table;
	collector->callbacks = callbacks;
	collector->epoll = epoll_create1(EPOLL_CLOEXEC);
	collector->next_tick = FIRST_TICK_NS;
	collector->next_interval = plan->interval_ns;
	collector->allowed_ns = burst_of(plan);
	records_init(&collector->records, plan, table, &collector->fds,
		     callbacks);

	bool ok = prepare(collector);

	if (ok)
		count(collector);
	perf_fds_close(&collector->fds);
	aux_events_close(&collector->aux);
	close_indirect(&collector->epoll);
	system_unmap(collector, sizeof(*collector));
	__atomic_store_n(&table->state, ok ? TABLE_DONE : TABLE_FAILED,
			 __ATOMIC_RELEASE);
}
