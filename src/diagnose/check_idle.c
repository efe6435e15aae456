/* Schedulers that only seem idle: stopped, stuck for ever, or spinning. */
#include "diagnose/checks.h"
#include "inferior/live/process_facts.h"

enum {
	EPOLL_UNIT_US =
		1000, /* epoll_wait and poll round a timeout down to this */
	SPIN_LOOKS_MIN = 20,
	SPIN_CPU_NS = 20000000, /* between two sleeps, on average */
};

bool check_stopped(struct checks *checks)
{
	const struct target *target = checks->snapshot->runtime.target;
	const struct os_thread *thread =
		checks->snapshot->runtime.schedulers.items[0].thread;
	struct thread_facts facts =
		thread_facts_of(target, thread ?: target->threads.items);

	if (!facts.is_stopped && !facts.is_frozen)
		return false;

	struct finding *finding =
		findings_add(&checks->findings, FINDING_PROCESS_STOPPED);

	text_printf(&finding->message,
		    "the process was not running when we came: %s",
		    facts.is_frozen
			    ? "its cgroup is frozen"
			    : "a signal such as SIGSTOP had stopped it");
	if (facts.is_frozen)
		text_add(
			&finding->evidence,
			"`docker unpause`, or `systemctl thaw`, lets it go on");
	else
		text_printf(&finding->evidence, "`kill -CONT %d` lets it go on",
			    target->pid);
	text_add(&finding->next, "show_coroutines --group");
	return true;
}

static bool is_idle(const struct snapshot *snapshot,
		    const struct scheduler *scheduler)
{
	snapshot_each_of (coro, snapshot, scheduler)
		if (coro->on_cpu)
			return coro->kind == CORO_IDLE;
	return false;
}

/* Whoever waits on a condition is the root: the others wait for a coroutine. */
static void check_stuck(struct checks *checks,
			const struct scheduler *scheduler)
{
	struct snapshot *snapshot = checks->snapshot;
	size_t on_conditions = 0;
	uint64_t last_object = 0;
	size_t objects = 0;
	bool has_suspended = false;

	snapshot_each_of (coro, snapshot, scheduler) {
		if (coro->kind != CORO_IDLE &&
		    (coro->has_timeout || coro->state <= CORO_IO_WAIT ||
		     coro->state == CORO_STATE_UNKNOWN))
			return;
		on_conditions +=
			coro->state == CORO_COND_WAIT && !coro->wait_owner;
		has_suspended |= coro->state == CORO_SUSPENDED;
		if (coro->wait_object && coro->wait_object != last_object) {
			last_object = coro->wait_object;
			objects++;
		}
	}
	/*
	 * It has chosen to rest, as in pause(), with its workers on one
	 * condition.
	 */
	if (has_suspended && objects <= 1)
		return;

	struct finding *finding =
		findings_add(&checks->findings, FINDING_STUCK);

	text_add(
		&finding->message,
		"no coroutine has a timeout or polls a descriptor, so nothing can ever wake one");
	text_add(
		&finding->message,
		on_conditions
			? "; a condition was perhaps signalled before anybody waited on it"
			: "");
	snapshot_each_of (coro, snapshot, scheduler) {
		if (coro->kind == CORO_IDLE || coro->state == CORO_ZOMBIE)
			continue;
		if (on_conditions
			    ? coro->state == CORO_COND_WAIT && !coro->wait_owner
			    : !coro->wait_owner)
			checks_blame(checks, finding, coro);
		else
			address_list_add(&finding->affected, coro->address);
	}
}

static bool has_short_timeout(const struct scheduler *scheduler,
			      const struct coro *coro)
{
	return coro->has_timeout &&
	       coro->due - scheduler->clock < EPOLL_UNIT_US &&
	       coro->timeout_us < 2UL * EPOLL_UNIT_US;
}

/* A descriptor in the epoll set that nobody polls may be ready for ever. */
static int find_stale_fd(struct checks *checks)
{
	struct map watched = { 0 };
	int stale = -1;

	array_each (epoll, &checks->open_files.epolls)
		descriptors_in_epoll(checks->descriptors, *epoll, &watched);
	array_each (polled, &checks->snapshot->polled)
		no_memory_unless(map_put(&watched, polled->fd, checks));
	map_each (entry, &watched)
		if (entry->value != checks)
			stale = (int)entry->key;
	map_fini(&watched, NULL);
	return stale;
}

/* The percentage of the time that the idle loop burns; 0 unless it is most. */
static unsigned spin_percent(struct checks *checks,
			     const struct scheduler *scheduler, bool has_reason)
{
	const struct observation *seen = checks_observation(
		checks, scheduler - checks->snapshot->runtime.schedulers.items);

	if (!seen) {
		struct thread_facts facts = thread_facts_of(
			checks->snapshot->runtime.target, scheduler->thread);

		return has_reason && is_idle(checks->snapshot, scheduler) &&
				       facts.cpu_ns / (facts.blocks + 5) >
					       SPIN_CPU_NS
			       ? 100
			       : 0;
	}
	if (seen->looks < SPIN_LOOKS_MIN || 10 * seen->busy < 9 * seen->looks ||
	    4 * seen->rounds < seen->looks)
		return 0;

	unsigned percent = 100 * seen->in_idle / seen->looks;

	return percent >= (has_reason ? 60 : 90) ? percent : 0;
}

static void check_spin(struct checks *checks, const struct scheduler *scheduler)
{
	const struct observation *seen = checks_observation(
		checks, scheduler - checks->snapshot->runtime.schedulers.items);
	const struct coro *busiest =
		seen ? snapshot_coro(checks->snapshot, seen->busiest[0].address)
		     : NULL;
	const struct coro *hurried = NULL;

	snapshot_each_of (coro, checks->snapshot, scheduler)
		if (has_short_timeout(scheduler, coro) &&
		    (!hurried || coro->timeout_us < hurried->timeout_us))
			hurried = coro;
	if (!spin_percent(checks, scheduler,
			  hurried || (seen && seen->coroutines == 1)))
		return;

	struct finding *finding =
		findings_add(&checks->findings, FINDING_IDLE_SPIN);
	int stale = hurried ? -1 : find_stale_fd(checks);

	text_add(
		&finding->message,
		"the idle loop burns a CPU, since its wait for events returns at once");
	if (hurried) {
		text_add(&finding->message, ": a coroutine's timeout");
		if (hurried->timeout_us)
			text_printf(&finding->message, " of %" PRIu64 " us",
				    hurried->timeout_us);
		text_add(
			&finding->message,
			" leaves less than 1 ms to wait, which is rounded down to 0");
		checks_blame(checks, finding, hurried);
	} else if (stale >= 0) {
		text_printf(&finding->message,
			    ": epoll watches fd %d, which no coroutine polls",
			    stale);
		text_add(
			&finding->evidence,
			"that happens when a descriptor is closed while a duplicate of it stays open");
	} else if (busiest) {
		text_add(
			&finding->message,
			": a coroutine sleeps for no time, or polls what is always ready");
		checks_blame(checks, finding, busiest);
	} else {
		text_add(&finding->evidence,
			 "no coroutine was seen to cause it");
	}
	if (!finding->next.length)
		text_add(&finding->next,
			 "show_coroutines --sort timeout --limit 10");
}

void check_idle(struct checks *checks)
{
	struct snapshot *snapshot = checks->snapshot;
	bool has_error = false;

	array_each (item, &checks->findings.list)
		has_error |=
			((struct finding *)*item)->severity == SEVERITY_ERROR;
	array_each (scheduler, &snapshot->runtime.schedulers) {
		/*
		 * An error explains it, and a lost coroutine may be the one to
		 * wake them.
		 */
		if (!has_error && !snapshot->runtime.damaged &&
		    !snapshot->runtime.target->running_while_read &&
		    is_idle(snapshot, scheduler))
			check_stuck(checks, scheduler);
		check_spin(checks, scheduler);
	}
}
