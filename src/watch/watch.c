#include "watch/watch.h"

#include "base/clock.h"
#include "base/no_memory.h"
#include "base/worker.h"

enum {
	/*
	 * Sleep this many times as long as the looks took, with many
	 * schedulers.
	 */
	REST_FACTOR = 20,
	EVENTS_WAITING_MAX = 1024,
};

static const uint64_t REST_MAX = 10 * MILLISECOND;

static void unlock(pthread_mutex_t *const *lock)
{
	pthread_mutex_unlock(*lock);
}

/* Hold the watch's lock to the end of the block. */
#define LOCK(watch)                                                            \
	CLEANUP(unlock)                                                        \
	__attribute__((unused)) pthread_mutex_t *const held =                  \
		(pthread_mutex_lock(&(watch)->lock), &(watch)->lock)

static size_t index_of(const struct watched_scheduler *scheduler)
{
	return scheduler - scheduler->watch->schedulers.items;
}

static void on_stall(void *context, const struct stall *stall)
{
	struct watched_scheduler *scheduler = context;

	if (scheduler->watch->options.threshold_ns)
		no_memory_unless(
			array_add(&scheduler->watch->events,
				  (struct watch_event){ index_of(scheduler),
							.stall = *stall }));
}

bool watch_init(struct watch *watch, const struct snapshot *snapshot,
		struct watch_options options, struct error *err)
{
	const struct target *target = snapshot->runtime.target;

	*watch = (struct watch){ .options = options,
				 .runtime = snapshot->runtime,
				 .lock = PTHREAD_MUTEX_INITIALIZER };
	array_each (scheduler, &snapshot->runtime.schedulers) {
		if (!scheduler->thread)
			return error_set(
				err,
				"cannot tell which thread runs the scheduler at %#" PRIx64,
				scheduler->address);
		if (!array_add(&watch->schedulers,
			       (struct watched_scheduler){
				       .watch = watch,
				       .tid = scheduler->thread->tid,
				       .probe = scheduler_probe_new(
					       &watch->runtime, scheduler),
				       .clock_to_ours = scheduler_clock_offset(
					       &snapshot->runtime, scheduler),
			       }))
			return error_no_memory(err);
		array_last(&watch->schedulers)->files =
			thread_files_open(target->pid, scheduler->thread->tid);
		if (array_last(&watch->schedulers)->files.stat < 0)
			return error_set(
				err,
				"cannot open the state of thread %d in /proc; see `ulimit -n`",
				scheduler->thread->tid);
	}
	array_each (scheduler, &watch->schedulers) {
		scheduler->detector = (struct stall_detector){
			.threshold_ns = options.threshold_ns ?: SECOND,
			.report = on_stall,
			.context = scheduler
		};
		if (options.takes_stacks)
			stack_taker_init(&scheduler->taker, target,
					 scheduler->tid, options.stop_method);
	}
	return true;
}

void watch_fini(struct watch *watch)
{
	watch_stop(watch);
	array_each (scheduler, &watch->schedulers) {
		stack_taker_fini(&scheduler->taker);
		thread_files_close(&scheduler->files);
	}
	array_each (event, &watch->events)
		free(event->sample);
	array_fini(&watch->events);
	array_fini(&watch->schedulers);
	map_fini(&watch->runs, free);
}

/* An idle scheduler that has just looked for events needs no closer look. */
static bool read_look(struct watched_scheduler *scheduler, struct look *out)
{
	const struct look *last = &scheduler->detector.last;
	bool is_spot_check = !(scheduler->counting.looks % 4);
	struct scheduler_reading reading;

	if (!scheduler_probe_read(&scheduler->probe, &reading))
		return false;
	*out = (struct look){
		.time = clock_now(),
		.coroutine = reading.current,
		.round = reading.round,
		.round_began =
			scheduler->clock_to_ours
				? (reading.clock + scheduler->clock_to_ours) *
					  1000
				: 0,
		.is_idle = reading.current == scheduler->probe.idle,
		.state.activity = THREAD_IS_ASLEEP,
	};
	/*
	 * Without stalls to explain, it is enough to know that it does not
	 * wait.
	 */
	if (is_spot_check ||
	    (out->is_idle ? out->round == last->round || !look_is_waiting(last)
			  : scheduler->watch->options.threshold_ns ||
				    last->state.activity > THREAD_IS_ON_DISK))
		out->state = thread_state_read(&scheduler->files);
	else if (!out->is_idle)
		out->state.activity = THREAD_IS_RUNNABLE;
	return out->state.activity != THREAD_IS_GONE;
}

static void count_run(struct watched_scheduler *scheduler, uint64_t address)
{
	struct watch *watch = scheduler->watch;
	struct run_count now = { .scheduler = index_of(scheduler) };
	struct run_count *count = map_get(&watch->runs, address);

	if (!coro_read_task_now(&watch->runtime, address, &now.start,
				&now.arg) ||
	    (!count &&
	     !(count = map_put_new(&watch->runs, address, sizeof(*count)))))
		return;
	if (!count->looks || count->start != now.start ||
	    count->arg != now.arg) {
		watch->ended_looks += count->looks;
		*count = now;
	}
	count->looks++;
}

static void count_look(struct watched_scheduler *scheduler,
		       const struct look *look, bool is_new_round)
{
	struct scheduler_load *load = &scheduler->counting;
	uint64_t lag_ns = scheduler->detector.lag_ns;
	bool is_busy = !look_is_waiting(look) && !look_is_stopped(look) &&
		       look->state.activity != THREAD_IS_TRACED;

	lag_add(&scheduler->watch->lag, lag_ns / 1000);
	load->lag_ns = MAX(load->lag_ns, lag_ns);
	load->looks++;
	load->rounds += is_new_round;
	load->busy += is_busy;
	load->in_idle += is_busy && look->is_idle;
	if (is_busy && look->coroutine &&
	    !scheduler->watch->options.threshold_ns)
		count_run(scheduler, look->coroutine);
}

static void add_sample(struct watched_scheduler *scheduler,
		       struct stack_sample *sample, uint64_t time,
		       uint64_t coroutine)
{
	watch_events *events = &scheduler->watch->events;

	if (events->count >= EVENTS_WAITING_MAX ||
	    !no_memory_unless(array_add(
		    events, (struct watch_event){ index_of(scheduler), sample,
						  .time = time,
						  .coroutine = coroutine })))
		free(sample);
}

static uint64_t top_of(const struct watched_scheduler *scheduler,
		       uint64_t coroutine)
{
	return coroutine + coro_memory_size(&scheduler->watch->runtime);
}

/*
 * Take a stack halfway to the threshold, and again each time that the turn or
 * the series has doubled. A stall may begin with one thing and last by another.
 */
static void take_stack_if_due(struct watched_scheduler *scheduler,
			      const struct look *look)
{
	const struct stall_detector *detector = &scheduler->detector;
	struct watch *watch = scheduler->watch;
	uint64_t first = watch->options.threshold_ns / 2;
	uint64_t length =
		detector->turn.length +
		(detector->turn.length < first ? detector->series.length : 0);

	if (length < scheduler->stack_due / 2)
		scheduler->stack_due = 0;
	if (length < MAX(first, scheduler->stack_due) ||
	    look_is_waiting(look) || look->state.activity > THREAD_IS_ON_DISK)
		return;

	struct stack_sample *sample = malloc(sizeof(*sample));

	if (!sample ||
	    !stack_taker_take(&scheduler->taker,
			      top_of(scheduler, look->coroutine), sample)) {
		free(sample);
		return;
	}

	LOCK(watch);

	scheduler->stack_due = 2 * length;
	add_sample(scheduler, sample, look->time, look->coroutine);
}

static void look_at(struct watched_scheduler *scheduler)
{
	struct watch *watch = scheduler->watch;
	bool was_our_stop =
		__atomic_load_n(&watch->is_our_stop, __ATOMIC_ACQUIRE);
	uint64_t round = scheduler->detector.last.round;
	struct look look;
	bool is_there = read_look(scheduler, &look);
	{
		LOCK(watch);

		scheduler->is_gone = !is_there;
		if (!is_there) {
			stall_detector_finish(&scheduler->detector);
			return;
		}
		look.is_our_stop = (was_our_stop || watch->is_our_stop) &&
				   look.state.activity == THREAD_IS_TRACED;
		stall_detector_add(&scheduler->detector, &look);
		if (!look.is_our_stop)
			count_look(scheduler, &look,
				   round && look.round != round);
	}
	if (watch->options.threshold_ns && watch->options.takes_stacks)
		take_stack_if_due(scheduler, &look);
}

static uint64_t own_cpu_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * SECOND + now.tv_nsec;
}

/* The jitter keeps the looks from falling in step with the program's timers. */
static void *run(void *argument)
{
	struct watch *watch = argument;
	bool is_one = watch->schedulers.count == 1;

	for (uint64_t n = 1;
	     !__atomic_load_n(&watch->must_end, __ATOMIC_ACQUIRE); n++) {
		uint64_t before = is_one ? 0 : own_cpu_time();

		array_each (scheduler, &watch->schedulers)
			if (!scheduler->is_gone)
				look_at(scheduler);

		uint64_t rest =
			is_one ? 0
			       : MIN((own_cpu_time() - before) * REST_FACTOR,
				     REST_MAX);

		rest = MAX(rest, MILLISECOND);
		usleep((rest / 2 + hash_mix(hash_mix(n)) % rest) / 1000);
	}
	return NULL;
}

bool watch_start(struct watch *watch, struct error *err)
{
	watch->started = clock_now();
	watch->is_running = worker_start(&watch->thread, run, watch, err);
	return watch->is_running;
}

void watch_stop(struct watch *watch)
{
	if (!watch->is_running)
		return;
	__atomic_store_n(&watch->must_end, true, __ATOMIC_RELEASE);
	pthread_join(watch->thread, NULL);
	watch->is_running = false;
	array_each (scheduler, &watch->schedulers)
		if (!scheduler->is_gone && scheduler->detector.last.time)
			stall_detector_finish(&scheduler->detector);
}

bool watch_has_ended(struct watch *watch)
{
	LOCK(watch);

	array_each (scheduler, &watch->schedulers)
		if (!scheduler->is_gone)
			return false;
	return true;
}

void watch_set_our_stop(struct watch *watch, bool is_our_stop)
{
	LOCK(watch);

	__atomic_store_n(&watch->is_our_stop, is_our_stop, __ATOMIC_RELEASE);
}

void watch_take_events(struct watch *watch, watch_events *out)
{
	LOCK(watch);

	*out = watch->events;
	watch->events = (watch_events){ 0 };
}

bool watch_is_stalled(struct watch *watch)
{
	LOCK(watch);

	array_each (scheduler, &watch->schedulers)
		if (!scheduler->is_gone &&
		    scheduler->detector.lag_ns >= watch->options.threshold_ns)
			return true;
	return false;
}

bool watch_wants_stop(struct watch *watch)
{
	LOCK(watch);

	array_each (scheduler, &watch->schedulers)
		if (__atomic_load_n(&scheduler->taker.wants_stop,
				    __ATOMIC_ACQUIRE))
			return true;
	return false;
}

void watch_read_stopped(struct watch *watch)
{
	LOCK(watch);

	array_each (scheduler, &watch->schedulers) {
		const struct look *last = &scheduler->detector.last;
		struct stack_sample *sample;

		if (!__atomic_exchange_n(&scheduler->taker.wants_stop, false,
					 __ATOMIC_ACQ_REL) ||
		    !(sample = malloc(sizeof(*sample))))
			continue;
		if (stack_taker_read_stopped(&scheduler->taker,
					     top_of(scheduler, last->coroutine),
					     sample))
			add_sample(scheduler, sample, last->time,
				   last->coroutine);
		else
			free(sample);
		scheduler->stack_due = 2 * scheduler->detector.lag_ns;
	}
}

uint64_t watch_end_interval(struct watch *watch, struct map *runs)
{
	LOCK(watch);

	uint64_t ended = watch->ended_looks;

	array_each (scheduler, &watch->schedulers) {
		scheduler->load = scheduler->counting;
		scheduler->counting = (struct scheduler_load){ 0 };
	}
	*runs = watch->runs;
	watch->runs = (struct map){ 0 };
	watch->ended_looks = 0;
	return ended;
}
