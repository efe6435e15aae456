#include "commands/watch/watching.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "inferior/live/process.h"
#include "perf/resume/quit_signals.h"

enum {
	STEP_MS = 10,
	CENSUS_TRIES = 5,
	CENSUS_REST_FACTOR = 35,
	/* Past this size, a long watch empties its caches. */
	SITES_KEPT_MAX = 10000,
};

static bool take_snapshot(struct watching *watching, struct error *err)
{
	struct request *request = watching->request;
	struct target *target = request->target;
	struct warnings dropped = { 0 };

	snapshot_fini(&request->snapshot);
	target_clear_cache(target);
	target->running_while_read = target->running_now = true;
	target->stopped_at = clock_now();
	array_each (thread, &target->threads)
		process_guess_registers(target, thread);
	/* What changes while it is read looks like damage. */
	target->warnings = &dropped;

	bool ok = snapshot_init(&request->snapshot, &request->cache,
				SNAPSHOT_TRUST_LIST, err);

	target->warnings = &request->warnings;
	warnings_fini(&dropped);
	return ok;
}

/*
 * Whether the coroutines found are more than 1% off the schedulers' own counts.
 */
static bool is_far_off(const struct snapshot *snapshot)
{
	int64_t off = 0;

	array_each (scheduler, &snapshot->runtime.schedulers) {
		if (!scheduler->thread)
			return true;
		off += MAX(scheduler->active + 1 - (int64_t)scheduler->count,
			   0);
	}
	return (uint64_t)off > snapshot->coros.count / 100;
}

static void forget_moment(struct request *request)
{
	struct snapshot *snapshot = &request->snapshot;

	array_each (scheduler, &snapshot->runtime.schedulers)
		scheduler->clock_at_stop = scheduler_clock_of_process(
			&snapshot->runtime, scheduler);
	identities_forget(&request->identities);
	descriptors_fini(&request->descriptors);
	request->identities.snapshot = snapshot;
	request->descriptors =
		(struct descriptors){ .target = request->target };
}

bool watching_take_census(struct watching *watching, struct error *err)
{
	struct request *request = watching->request;
	struct snapshot *snapshot = &request->snapshot;
	uint64_t began = clock_now();

	if (!watching->keeps_stacks &&
	    request->cache.sites.sites.count + request->cache.stacks.count >
		    SITES_KEPT_MAX) {
		map_fini(&request->user_frames, free);
		snapshot_cache_fini(&request->cache);
		snapshot_cache_init(&request->cache, request->target,
				    &watching->known);
	}
	for (int i = 0; i < CENSUS_TRIES; i++) {
		if (!take_snapshot(watching, err))
			return false;

		bool is_good = !is_far_off(snapshot);
		bool was_searched_now = snapshot->runtime.searched &&
					!snapshot->runtime.search_is_old;

		runtime_keep(&watching->known, &snapshot->runtime);
		request->cache.known = &watching->known;
		if (is_good || (was_searched_now && i))
			break;
		/* Without a list, only a new search finds new coroutines. */
		watching->known.searched = false;
	}
	snapshot->detail |= SNAPSHOT_WAITS;
	watching->census_due =
		clock_now() + (clock_now() - began) * CENSUS_REST_FACTOR;
	forget_moment(request);
	return true;
}

bool watching_reuse_census(struct watching *watching)
{
	struct request *request = watching->request;

	if (clock_now() >= watching->census_due)
		return false;
	request->target->stopped_at = clock_now();
	array_each (scheduler, &request->snapshot.runtime.schedulers)
		scheduler->current = 0;
	forget_moment(request);
	return true;
}

static enum stop_method choose_stop_method(const struct request *request)
{
	if (request->frontend->control)
		return STOP_BY_DEBUGGER;
	return request->target->while_stopped ? STOP_BY_PTRACE : STOP_NEVER;
}

bool watching_init(struct watching *watching, struct watch_options options,
		   struct error *err)
{
	struct request *request = watching->request;
	const struct run_control *control = request->frontend->control;

	watching->step_ms = watching->step_ms ?: STEP_MS;
	request->stop_scope = STOP_SCOPE_WATCH;
	if (!request_attach(request, err))
		return false;
	if (request->target->kind != TARGET_PROCESS)
		return error_set(
			err,
			"it needs a live process on this machine; for one moment, see st_doctor");
	options.takes_stacks = true;
	options.stop_method = choose_stop_method(request);
	if (!watching_take_census(watching, err) ||
	    !watch_init(&watching->watch, &request->snapshot, options, err))
		return false;
	/*
	 * Read SRS's debug information now: later, a coroutine may exit
	 * meanwhile.
	 */
	identities_get(&request->identities,
		       array_last(&request->snapshot.coros));
	if (!control)
		return watch_start(&watching->watch, err);
	if (!runner_may_run(request->target, err))
		return false;
	quit_defer();
	watch_set_our_stop(&watching->watch, true);
	return runner_begin(&watching->runner, control, request->target, err) &&
	       watch_start(&watching->watch, err);
}

void watching_end(struct watching *watching)
{
	watch_stop(&watching->watch);
	runner_end(&watching->runner);
	if (watching->why_ended)
		warnings_add(&watching->request->warnings,
			     "the watch ended early: %s", watching->why_ended);
}

void watching_fini(struct watching *watching)
{
	watch_fini(&watching->watch);
	runner_end(&watching->runner);
	runtime_fini(&watching->known);
	watching->request->cache.known = NULL;
	quit_allow();
}

/* True if the run is to end. */
static bool tick(void *context)
{
	struct watching *watching = context;

	watching->last_step =
		watching->step ? watching->step(watching) : WATCHING_GOES_ON;
	return watching->last_step != WATCHING_GOES_ON || quit_is_pending() ||
	       watch_has_ended(&watching->watch);
}

static bool tick_in_debugger(void *context)
{
	struct watching *watching = context;

	watch_set_our_stop(&watching->watch, false);
	return tick(watching) || watch_wants_stop(&watching->watch);
}

static void on_timer(void *context)
{
	watch_set_our_stop(&((struct watching *)context)->watch, true);
}

static bool run_in_debugger(struct watching *watching, uint64_t end,
			    struct error *err)
{
	struct runner *runner = &watching->runner;

	for (uint64_t now; !watching->why_ended &&
			   watching->last_step != WATCHING_ENDS &&
			   (now = clock_now()) < end;) {
		struct stop_timer timer = { .after_ns = end - now,
					    .tick = tick_in_debugger,
					    .on_fire = on_timer,
					    .tick_ms = watching->step_ms,
					    .context = watching };

		watching->last_step = WATCHING_GOES_ON;
		if (!runner_run(runner, 0, timer, err))
			return false;
		watch_set_our_stop(&watching->watch, true);
		runner_show_stop(runner);
		watching->why_ended = runner_why_early(runner);
		if (watching->why_ended || watch_has_ended(&watching->watch))
			break;
		watch_read_stopped(&watching->watch);
		if (watching->last_step == WATCHING_STOPS)
			watching->while_stopped(watching);
	}
	return true;
}

static void call_while_stopped(void *context)
{
	struct watching *watching = context;

	watching->while_stopped(watching);
}

static void run_in_shell(struct watching *watching, uint64_t end)
{
	const struct target *target = watching->request->target;

	for (int left;
	     !interrupt_pending && (left = clock_timeout(clock_now(), end));) {
		usleep(1000 * MIN(left, (int)watching->step_ms));
		if (!tick(watching))
			continue;
		if (watching->last_step != WATCHING_STOPS)
			break;
		watch_set_our_stop(&watching->watch, true);
		target->while_stopped(target, call_while_stopped, watching);
		watch_set_our_stop(&watching->watch, false);
	}
	if (interrupt_pending)
		watching->why_ended = "Ctrl-C";
	interrupt_pending = false;
}

bool watching_run(struct watching *watching, uint64_t duration_ns,
		  struct error *err)
{
	uint64_t end = clock_now() + duration_ns;

	if (!watching->runner.control)
		run_in_shell(watching, end);
	else if (!run_in_debugger(watching, end, err))
		return false;
	if (!watching->why_ended && watch_has_ended(&watching->watch))
		watching->why_ended = "the program exited";
	return true;
}

/* GDB's own thread may read the registers, between two runs. */
static bool unwind_running(struct watching *watching, struct coro *coro,
			   struct stack_sample *sample)
{
	struct snapshot *snapshot = &watching->request->snapshot;
	const struct os_thread *thread =
		snapshot_scheduler(snapshot, coro)->thread;
	uint64_t top = coro->address + coro_memory_size(&snapshot->runtime);

	array_each (scheduler, &watching->watch.schedulers) {
		struct stack_taker *taker = &scheduler->taker;

		if (!thread || scheduler->tid != thread->tid)
			continue;
		if (taker->method == STOP_BY_DEBUGGER)
			taker->method = STOP_NEVER;
		return ((watching->runner.control &&
			 stack_taker_read_stopped(taker, top, sample)) ||
			stack_taker_take(taker, top, sample)) &&
		       coro_unwind_copy(
			       snapshot, coro, &sample->regs,
			       stack_sample_window(taker->target, sample));
	}
	return false;
}

bool watching_read_coroutine(struct watching *watching, struct coro *coro,
			     uint64_t patience_ns)
{
	AUTO_FREE struct stack_sample *sample = NULL;

	for (uint64_t end = 0;; usleep(1000)) {
		enum coro_presence presence =
			coro_read_again(&watching->request->snapshot, coro);

		if (presence != CORO_IS_ON_CPU)
			return presence == CORO_IS_PARKED;
		end = end ?: clock_now() + patience_ns;
		sample = sample ?: malloc(sizeof(*sample));
		if (!sample || unwind_running(watching, coro, sample) ||
		    clock_now() >= end)
			return true;
	}
}
