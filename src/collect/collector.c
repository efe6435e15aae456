#include "collect/collector.h"

#include "base/clock.h"
#include "base/util.h"
#include "collect/attrs.h"
#include "collect/system.h"
#include "collect/tally.h"
#include "collect/taps.h"
#include "collect/totals.h"

#include <errno.h>
#include <sys/epoll.h>

_Static_assert((int)EVENTS_MAX == TABLE_EVENTS_MAX, "a plan must fit a table");

/* What each sample costs the target: see docs/performance.md. */
enum {
	BREAKPOINT_NS = 6000,
	TIMER_NS = 5000,
	SOFTWARE_NS = 300,
};

enum {
	TICK_NS = 100000000, /* how stale the table in a core may be */
	TAP_TICK_MS = 10,    /* and its reels */

	/* Breakpoints get this share of the time, and a burst of 1% of it. */
	BUDGET_PER_MILLE = 15,
	BURST_NS_MAX = 20000000,
};

struct collector {
	const struct plan *plan;
	struct table *table;
	struct collector_host *host;
	struct plan_runtime runtime;
	int epoll;

	uint64_t started, next_tick, next_interval;
	uint64_t
		exact_until; /* a watch covers its thread's samples till then */
	int64_t allowance;
	uint64_t allowance_at;
	struct table_row *intervals[TABLE_INTERVALS_MAX];
	size_t interval_count;

	bool has_children[PROBES_THREADS_MAX];
	struct probes probes;
	struct taps taps;
	struct tally tally;
};

struct table *collector_table_new(const struct plan *plan)
{
	struct table *table =
		system_map(table_size(plan->event_count, TABLE_ROWS_MAX), true);

	if (!table)
		return NULL;
	table->version = TABLE_VERSION;
	table->flags = (plan->system_wide ? TABLE_SYSTEM_WIDE : 0) |
		       (plan->some_cpus ? TABLE_SOME_CPUS : 0);
	table->event_count = plan->event_count;
	table->reel_count = plan->aux.tid_count;
	table->reel_size = plan->aux.reel_size;
	if (table->reel_count &&
	    !(table->reels = (uintptr_t)system_map(reels_size(table), true))) {
		collector_table_free(table);
		return NULL;
	}
	for (size_t i = 0; i < plan->event_count; i++) {
		const struct plan_event *event = &plan->events[i];
		struct table_event *out = &table->events[i];

		memcpy(out->name, event->name, sizeof(out->name));
		memcpy(out->unit, event->unit, sizeof(out->unit));
		memcpy(&out->scale, &event->scale, sizeof(out->scale));
		out->error = event->absent;
	}
	for (size_t i = 0; i < plan->part_count; i++) {
		const struct event_part *part = &plan->parts[i].how;
		struct table_event *out = &table->events[plan->parts[i].event];

		out->type = part->type;
		out->flags = (part->cpu != -1 ? EVENT_OF_DEVICE : 0) |
			     (attrs_is_clock(part) ? EVENT_IS_CLOCK : 0);
	}
	return table;
}

void collector_table_free(struct table *table)
{
	if (!table)
		return;
	system_unmap(reel_of(table, 0), reels_size(table));
	system_unmap(table, table_size(table->event_count, TABLE_ROWS_MAX));
}

static void on_exit_mark(struct collector *collector,
			 const struct sample *sample)
{
	struct shape shape;

	if (!shape_find(&collector->runtime, sample, &shape))
		collector->table->unknown_exits++;
	else if (collector->host->exit)
		collector->host->exit(collector->host, sample, &shape);
	else
		tally_exit(&collector->tally, sample, &shape,
			   shape_stack_size(&collector->runtime, sample->pid,
					    &shape));
}

static void on_event(struct collector *collector, const struct sample *sample,
		     unsigned event)
{
	struct watch *watch = probes_watch_of(&collector->probes, sample->tid);

	collector->table->samples++;
	if (collector->host->sample)
		collector->host->sample(collector->host, sample, event);
	else if (watch && sample->time < collector->exact_until)
		tally_locate(watch, sample);
	else if (sample->pid == collector->plan->pid)
		tally_sample(&collector->tally, sample, event);
}

static void on_sample(struct collector *collector,
		      const struct perf_event_header *record)
{
	struct probes *probes = &collector->probes;
	const struct probe *probe =
		probes_find(probes, *(const uint64_t *)(record + 1));
	struct sample sample;

	if (!probe || !sample_parse(record, probe->sample_type,
				    probe->regs_mask, &sample)) {
		collector->table->lost++;
		return;
	}
	if (probe->role == PROBE_SWITCH || probe->role == PROBE_EXIT) {
		collector->table->cost_ns += BREAKPOINT_NS;
		collector->allowance -= BREAKPOINT_NS;
	} else {
		collector->table->cost_ns +=
			probe->on_timer ? TIMER_NS : SOFTWARE_NS;
	}

	if (probe->role == PROBE_EVENT)
		on_event(collector, &sample, probe->index);
	else if (probe->role == PROBE_SWITCH)
		tally_switch(&collector->tally, &probes->watches[probe->index],
			     &sample);
	else if (probe->role == PROBE_LOCATOR)
		tally_locate(&probes->watches[probe->index], &sample);
	else if (probe->role == PROBE_EXIT &&
		 sample.pid == collector->plan->pid)
		on_exit_mark(collector, &sample);
}

static void on_fork(struct collector *collector, const uint32_t *ids)
{
	struct probes *probes = &collector->probes;
	int pid = (int)ids[0];
	int parent = (int)ids[3];

	if (pid != collector->plan->pid)
		return;
	rows_get(&collector->tally.rows, ROW_THREAD, ids[2]);
	for (size_t i = 0; i < probes->tid_count; i++)
		collector->has_children[i] |= probes->tids[i] == parent;
	probes_each (probe, probes)
		if (probe->held && probe->tid == parent &&
		    (collector->table->flags & TABLE_EXACT))
			collector->table->flags |= TABLE_MISSED_THREADS;
}

static void on_record(void *context, const struct perf_event_header *record)
{
	struct collector *collector = context;
	const uint64_t *words = (const uint64_t *)(record + 1);

	if (record->type == PERF_RECORD_SAMPLE)
		on_sample(collector, record);
	else if (record->type == PERF_RECORD_FORK)
		on_fork(collector, (const uint32_t *)words);
	else if (record->type == PERF_RECORD_LOST)
		collector->table->lost += words[1];
	else if (record->type == PERF_RECORD_THROTTLE)
		collector->table->flags |= TABLE_THROTTLED;
}

static void drain(struct collector *collector)
{
	feed_drain(collector->probes.feeds, collector->probes.feed_count,
		   on_record, collector);
	taps_drain(&collector->taps);
}

/* Bring the whole table up to date. */
static void settle(struct collector *collector)
{
	struct probes *probes = &collector->probes;

	probes_read(probes);
	drain(collector);
	for (size_t i = 0; i < probes->watch_count; i++)
		tally_running(&collector->tally, &probes->watches[i]);
	totals_update(probes, &collector->tally.rows, collector->has_children);
}

static int64_t burst_of(const struct plan *plan)
{
	uint64_t burst = plan->duration_ns / 100;

	return (int64_t)(burst && burst < BURST_NS_MAX ? burst : BURST_NS_MAX);
}

/* Give up the breakpoint at the switch, and then that at the exit. */
static void keep_to_budget(struct collector *collector, uint64_t now)
{
	struct probes *probes = &collector->probes;
	struct table *table = collector->table;
	int64_t burst = burst_of(collector->plan);

	collector->allowance += (int64_t)(now - collector->allowance_at) /
				1000 * BUDGET_PER_MILLE;
	collector->allowance_at = now;
	if (collector->allowance > burst)
		collector->allowance = burst;
	if (collector->allowance >= 0)
		return;
	if (table->flags & TABLE_EXACT) {
		probes_switch(probes, PROBE_SWITCH, false, false);
		probes_switch(probes, PROBE_LOCATOR, false, false);
		collector->exact_until = clock_now();
		probes_switch(probes, PROBE_EVENT, true, true);
		drain(collector);
		table->flags ^= TABLE_EXACT | TABLE_TOO_FAST;
	} else {
		probes_switch(probes, PROBE_EXIT, false, false);
		table->flags &= ~(uint64_t)TABLE_SEES_EXITS;
	}
	collector->allowance = burst / 2;
}

/* The oldest make room for the newest. */
static void add_interval(struct collector *collector)
{
	struct table *table = collector->table;
	struct table_row **row =
		&collector->intervals[collector->interval_count %
				      TABLE_INTERVALS_MAX];

	if (!*row)
		*row = rows_append(&collector->tally.rows, ROW_INTERVAL, 0);
	if (!*row)
		return;
	(*row)->key = table->elapsed_ns;
	(*row)->number = ++collector->interval_count;
	for (size_t i = 0; i < table->event_count; i++)
		(*row)->counts[i] = table->events[i].count;
}

static uint64_t earlier(uint64_t time, uint64_t other)
{
	return other && other < time ? other : time;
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
		settle(collector);
	} else {
		drain(collector);
	}
	if (interval_over) {
		add_interval(collector);
		collector->next_interval = elapsed + plan->interval_ns -
					   elapsed % plan->interval_ns;
	}
	if (plan->mode == MODE_AUTO)
		keep_to_budget(collector, now);
	if (request) {
		__atomic_store_n(&table->request, REQUEST_NONE,
				 __ATOMIC_RELEASE);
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
	struct probes *probes = &collector->probes;
	struct taps *taps = &collector->taps;
	bool ok = collector->epoll >= 0 &&
		  wake_for(collector, collector->host->wake_fd);

	/* The device comes first, since its rings need the most locked memory.
	 */
	if (ok && (!taps_open(taps, collector->plan, collector->table) ||
		   !probes_open(probes, collector->plan, collector->table)))
		return false;
	for (size_t i = 0; ok && i < taps->count; i++)
		ok = wake_for(collector, taps->list[i].device.fd) &&
		     wake_for(collector, taps->list[i].marks.fd);
	for (size_t i = 0; ok && i < probes->feed_count; i++)
		ok = wake_for(collector, probes->feeds[i].fd);
	if (!ok) {
		collector->table->stage = STAGE_DESCRIPTORS;
		collector->table->error = errno;
	}
	return ok;
}

static void switch_all(struct collector *collector, bool on)
{
	struct probes *probes = &collector->probes;

	taps_switch(&collector->taps, on);
	for (enum probe_role role = 0; role <= PROBE_LOCATOR; role++)
		probes_switch(probes, role, false, on);
	if (!on)
		probes_switch(probes, PROBE_EVENT, true, false);
}

static void count(struct collector *collector)
{
	struct table *table = collector->table;

	switch_all(collector, true);
	table->request = REQUEST_NONE;
	table->state = TABLE_COUNTING;
	collector->host->report(collector->host);

	/* Under a debugger, that returns when the program is resumed. */
	collector->started = collector->allowance_at = clock_now();
	while (step(collector))
		;
	if (table->request != REQUEST_STOP) {
		table->state = TABLE_EXPIRED;
		collector->host->report(collector->host);
	}
	switch_all(collector, false);
	settle(collector);
	if (collector->plan->interval_ns)
		add_interval(collector);
}

void collector_run(const struct plan *plan, struct table *table,
		   struct collector_host *host)
{
	struct collector *collector = system_map(sizeof(*collector), false);

	if (!collector) {
		table->error = ENOMEM;
		table->state = TABLE_FAILED;
		return;
	}
	collector->plan = plan;
	collector->table = collector->tally.rows.table = table;
	collector->host = host;
	collector->runtime = plan->runtime;
	collector->epoll = epoll_create1(EPOLL_CLOEXEC);
	collector->next_tick = TICK_NS;
	collector->next_interval = plan->interval_ns;
	collector->exact_until = UINT64_MAX;
	collector->allowance = burst_of(plan);

	bool ok = prepare(collector);

	if (ok)
		count(collector);
	probes_close(&collector->probes);
	taps_close(&collector->taps);
	close_indirect(&collector->epoll);
	system_unmap(collector, sizeof(*collector));
	__atomic_store_n(&table->state, ok ? TABLE_DONE : TABLE_FAILED,
			 __ATOMIC_RELEASE);
}
