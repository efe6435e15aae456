#include "commands/perf/record_wall.h"

#include "base/clock.h"
#include "base/progress.h"
#include "commands/watch/watching.h"

enum {
	USUAL_FREQUENCY = 49,
	FREQUENCY_MAX = 1000,
	REST_FACTOR = 3, /* so that a large program takes a quarter of a CPU */
};

struct job {
	struct watching watching;
	struct record_report *report;
	const struct filter *filter;
	struct progress progress;
	uint64_t period_ns, duration_ns;
	uint64_t last, due; /* the times of the last round and of the next */
	uint64_t rounds, frameless;
	bool failed;
	struct error err;
};

static void job_fini(struct job *job)
{
	progress_fini(&job->progress);
	watching_fini(&job->watching);
}

/* A coroutine without frames is counted under its start function. */
static const struct stack *stack_of(struct job *job, const struct coro *coro)
{
	struct snapshot *snapshot = &job->watching.request->snapshot;
	struct frame frame = { 0 };

	if (coro->stack->depth)
		return coro->stack;
	job->frameless += coro->on_cpu;
	frame.site = snapshot_site(snapshot, coro->start, true);
	return frame.site ? stack_intern(&snapshot->cache->stacks,
					 &(struct trace){
						 .frames = { &frame, 1, 1 } })
			  : NULL;
}

/* Each coroutine is read at its own moment, so the process never stops. */
static bool take_round(struct job *job, uint64_t weight, struct error *err)
{
	struct request *request = job->watching.request;
	struct snapshot *snapshot = &request->snapshot;
	CLEANUP(selection_fini) struct selection chosen = { snapshot, { 0 } };

	if (!watching_take_census(&job->watching, err))
		return false;
	array_each (coro, &snapshot->coros)
		if (watching_read_coroutine(&job->watching, coro, 0) &&
		    !array_add(&chosen.ids, snapshot_id(snapshot, coro)))
			return error_no_memory(err);
	if (chosen.ids.count &&
	    !filter_apply(job->filter, request, &chosen, err))
		return false;
	array_each (id, &chosen.ids) {
		const struct coro *coro = selection_coro(&chosen, *id);
		const struct os_thread *thread =
			snapshot_scheduler(snapshot, coro)->thread;
		struct sample sample = { .pid = request->target->pid,
					 .tid = thread ? thread->tid : 0,
					 .time = job->last,
					 .period = weight };

		if (!recorder_add_stack(&job->report->recorder, &sample,
					stack_of(job, coro), coro))
			return error_no_memory(err);
	}
	return true;
}

static enum watching_step step(struct watching *watching)
{
	struct job *job = (struct job *)watching;
	uint64_t now = clock_now();
	uint64_t weight = now - job->last;

	progress_show(&job->progress, now - job->progress.started,
		      job->duration_ns);
	if (now < job->due)
		return WATCHING_GOES_ON;
	job->last = now;
	if (!take_round(job, weight, &job->err)) {
		job->failed = job->err.kind == ERROR_NO_MEMORY;
		return job->failed ? WATCHING_ENDS : WATCHING_GOES_ON;
	}
	job->rounds++;
	job->due = MAX(job->due + job->period_ns,
		       clock_now() + (clock_now() - now) * REST_FACTOR);
	return WATCHING_GOES_ON;
}

static struct table *make_table(uint64_t elapsed_ns)
{
	struct table *table = calloc(1, table_size(1, 0));

	if (table) {
		table->event_count = 1;
		table->elapsed_ns = elapsed_ns;
		table->events[0] =
			(struct table_event){ .name = WALL_EVENT,
					      .flags = EVENT_IS_CLOCK |
						       EVENT_SAMPLED };
	}
	return table;
}

static void mark_ended(struct job *job)
{
	struct snapshot *snapshot = &job->watching.request->snapshot;

	array_each (item, &job->report->recorder.seen.list) {
		struct recorded_coroutine *seen = *item;
		const struct coro *coro =
			snapshot_coro(snapshot, seen->shape.address);

		seen->ended |= !coro || coro->start != seen->shape.start ||
			       coro->arg != seen->shape.arg;
	}
}

bool record_wall(struct record_report *report, const struct filter *filter,
		 struct plan *plan, struct table **table, struct error *err)
{
	struct request *request = report->request;
	uint64_t frequency = plan->recording.frequency ?: USUAL_FREQUENCY;
	CLEANUP(job_fini)
	struct job job = {
		.watching = { .request = request,
			      .step = step,
			      .keeps_stacks = true },
		.report = report,
		.filter = filter,
		.period_ns = plan->recording.period ?: SECOND / frequency,
		.duration_ns = plan->duration_ns,
	};

	if (plan->system_wide || plan->some_cpus)
		return error_usage(
			err, WALL_EVENT
			" follows coroutines, so it does not go with -a or -C");
	if (job.period_ns < SECOND / FREQUENCY_MAX)
		return error_usage(
			err, WALL_EVENT " takes at most %d samples a second",
			FREQUENCY_MAX);
	job.watching.step_ms = MAX(MIN(job.period_ns / MILLISECOND / 2, 10), 1);
	if (!watching_init(&job.watching, (struct watch_options){ 0 }, err))
		return false;
	report->view->target = request->target;
	plan->pid = request->target->pid;
	job.progress = progress_start("Recording");
	job.last = job.due = clock_now();
	if (!recorder_init(&report->recorder, report->view, plan, err) ||
	    !watching_run(&job.watching, job.duration_ns, err))
		return false;
	watching_end(&job.watching);
	if (job.failed)
		return error_no_memory(err);
	report->view->snapshot = &request->snapshot;
	mark_ended(&job);
	if (job.frameless)
		warnings_add(
			&request->warnings,
			"%" PRIu64
			" samples of running coroutines have only their start function, since the turn ended before a stack could be taken safely",
			job.frameless);
	if (job.rounds * job.period_ns * 2 < job.last - job.progress.started)
		warnings_add(
			&request->warnings,
			"with so many coroutines, each was sampled only %" PRIu64
			" times",
			job.rounds);
	*table = make_table(clock_now() - job.progress.started);
	return *table || error_no_memory(err);
}
