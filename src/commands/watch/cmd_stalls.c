/*
 * st_stalls: each time that a scheduler went too long without looking for
 * events.
 */
#include "base/clock.h"
#include "base/file.h"
#include "commands/coro/describe.h"
#include "commands/coro/frames.h"
#include "commands/list.h"
#include "commands/watch/stall_rows.h"
#include "commands/watch/watching.h"
#include "diagnose/user_frame.h"
#include "export/core/core_export.h"
#include "inferior/live/process.h"

enum { GROUPS_IN_TEXT = 10, FRAMES_IN_TEXT = 16 };

static const uint64_t THRESHOLD_MIN = 5 * MILLISECOND;

struct job {
	struct watching watching;
	struct stall_rows rows;
	uint64_t threshold_ns, elapsed_ns;
	uint64_t started_unix_us;
	bool is_live; /* a terminal shows each stall at once */

	struct output core; /* for --save */
	bool wants_core, has_core;
};

static void job_fini(struct job *job)
{
	watching_fini(&job->watching);
	stall_rows_fini(&job->rows);
	output_fini(&job->core);
}

static void write_ms(uint64_t ns, struct text *out)
{
	text_printf(out, "%" PRIu64 " ms",
		    (ns + MILLISECOND / 2) / MILLISECOND);
}

static const char *why_descheduled(enum thread_activity activity)
{
	if (activity == THREAD_IS_STOPPED)
		return "a signal stopped the process";
	if (activity == THREAD_IS_FROZEN)
		return "its cgroup was frozen";
	return activity == THREAD_IS_TRACED
		       ? "a debugger stopped it"
		       : "it got no CPU, as under a cgroup's quota or on a busy machine";
}

static void write_cause(const struct stall_row *row, struct text *out)
{
	style_add(out, STYLE_ALERT, stall_cause_name(row->stall.cause));
	text_add_between(out, " in ", row->evidence.syscall, "");
	text_add_between(out, " on ", row->evidence.path, "");
	if (row->stall.cause == STALL_DESCHEDULED)
		text_printf(out, ": %s", why_descheduled(row->stall.activity));
	else if (row->stall.cause == STALL_STARVED)
		text_add(out,
			 row->evidence.coroutine
				 ? " by coroutines that keep each other running"
				 : " by many short turns in a row");
}

/* The time of day, for comparing with a log. */
static void write_time(const struct job *job, const struct stall_row *row,
		       struct text *out)
{
	uint64_t us =
		job->started_unix_us +
		(row->stall.span.start - job->watching.watch.started) / 1000;
	time_t seconds = (time_t)(us / 1000000);
	struct tm local;

	localtime_r(&seconds, &local);
	text_printf(out, "%02d:%02d:%02d.%03d", local.tm_hour, local.tm_min,
		    local.tm_sec, (int)(us / 1000 % 1000));
}

/* This may be on any thread, so it writes to the terminal itself. */
static void show_at_once(const struct job *job, const struct stall_row *row)
{
	const struct stack *stack = row->evidence.stack;
	struct palette usual = style_use((struct palette){ 0 });
	AUTO_TEXT struct text line = { 0 };

	write_time(job, row, &line);
	text_printf(&line, " %6" PRIu64 " ms ",
		    row->stall.span.length / MILLISECOND);
	write_cause(row, &line);
	text_add_between(&line, ", in ",
			 stack ? user_frame_find(stack).place->function : NULL,
			 "");
	text_add_between(&line, ", ", row->evidence.handler, "");
	text_add(&line, "\n");
	file_write(STDOUT_FILENO, line.data, line.length);
	style_use(usual);
}

static enum watching_step step(struct watching *watching)
{
	struct job *job = (struct job *)watching;
	size_t shown = job->rows.list.count;

	if (job->wants_core && watch_is_stalled(&watching->watch)) {
		job->wants_core = false;
		return WATCHING_STOPS;
	}
	stall_rows_update(&job->rows, &watching->watch);
	for (; job->is_live && shown < job->rows.list.count; shown++)
		show_at_once(job, &job->rows.list.items[shown]);
	return WATCHING_GOES_ON;
}

static bool write_core(struct job *job, struct error *err)
{
	struct request *request = job->watching.request;
	CLEANUP(snapshot_fini) struct snapshot snapshot = { 0 };
	CLEANUP(selection_fini)
	struct selection all = { .snapshot = &snapshot };
	struct core_export result;

	return snapshot_init(&snapshot, &request->cache, SNAPSHOT_STACKS,
			     err) &&
	       selection_add_all(&all, err) &&
	       core_export_write(&all, job->core.fd, job->core.path, &result,
				 err);
}

static void save(struct watching *watching)
{
	struct job *job = (struct job *)watching;
	struct target *target = watching->request->target;
	struct error err;

	array_each (thread, &target->threads)
		if (!process_read_registers(target, thread))
			process_guess_registers(target, thread);
	array_each (thread, &target->threads)
		thread->signal = (struct signal_info){ 0 };
	target_clear_cache(target);
	target->stopped_at = clock_now();
	target->running_while_read = target->running_now = false;
	job->has_core = write_core(job, &err);
	target->running_while_read = target->running_now = true;
	if (!job->has_core)
		warnings_add(target->warnings, "the core was not saved: %s",
			     err.text);
}

static bool write_group(void *context, size_t index, struct error *err)
{
	const struct job *job = context;
	const struct stall_group *group = &job->rows.groups.items[index];
	const struct stall_row *row = group->worst;
	const struct stall_evidence *evidence = &row->evidence;
	struct text *out = job->watching.request->text;

	(void)err;
	text_printf(out, "%zu stall%s, ", group->count, plural(group->count));
	write_cause(row, out);
	text_add(out, group->count > 1 ? "\n  the longest: " : "\n  ");
	text_add(out, row->stall.span.began_before || row->stall.is_unfinished
			      ? "at least "
			      : "");
	write_ms(row->stall.span.length, out);
	text_add(out, " from ");
	write_time(job, row, out);
	text_printf(out, ", on thread %d", row->tid);
	if (group->count > 1) {
		text_add(out, "; in all: ");
		write_ms(group->total_ns, out);
	}
	if (evidence->coroutine) {
		text_add(out, "\n  coroutine ");
		style_add_address(out, evidence->coroutine);
		text_add_between(out, " (",
				 evidence->identity.name ? NULL
							 : evidence->handler,
				 ")");
		describe_identity(evidence->identity, out);
		text_add(
			out,
			evidence->stack
				? ""
				: "\n  There was no safe way to take its stack.");
	}
	text_add(out, "\n");
	if (evidence->stack)
		frames_write(evidence->stack, FRAMES_IN_TEXT, "  ", out);
	text_add(out, "\n");
	return true;
}

static bool emit_stall(void *context, size_t index, struct error *err)
{
	const struct job *job = context;
	const struct stall_row *row = &job->rows.list.items[index];
	const struct span *span = &row->stall.span;
	const struct stall_evidence *evidence = &row->evidence;
	struct emitter *to = job->watching.request->emitter;

	(void)err;
	emit_object(to, NULL);
	emit_integer(to, "start_us",
		     (span->start - job->watching.watch.started) / 1000);
	emit_integer(to, "duration_us", span->length / 1000);
	emit_bool(to, "whole",
		  !span->began_before && !row->stall.is_unfinished);
	emit_integer(to, "tid", row->tid);
	emit_string(to, "cause", stall_cause_name(row->stall.cause));
	emit_integer(to, "cpu_us", MIN(span->cpu_ns, span->length) / 1000);
	emit_integer(to, "group", row->group);
	emit_known_address(to, "coroutine", evidence->coroutine);
	describe_emit_identity(evidence->identity, to);
	emit_string(to, "syscall", evidence->syscall);
	emit_string(to, "path", evidence->path);
	frames_emit(evidence->stack ?: &(struct stack){ 0 }, 0, to);
	emit_end(to);
	return true;
}

static bool emit_answer(struct job *job, uint64_t limit, struct error *err)
{
	struct request *request = job->watching.request;
	const struct lag *lag = &job->watching.watch.lag;
	struct emitter *to = request->emitter;

	emit_integer(to, "started_unix_us", job->started_unix_us);
	emit_integer(to, "duration_us", job->elapsed_ns / 1000);
	emit_integer(to, "threshold_us", job->threshold_ns / 1000);
	emit_string(to, "saved",
		    job->has_core ? args_value(&request->args, "save") : NULL);
	emit_object(to, "lag_us");
	emit_integer(to, "p50", lag_percentile(lag, 50));
	emit_integer(to, "p99", lag_percentile(lag, 99));
	emit_integer(to, "max", lag->max_us);
	emit_end(to);
	return list_show(request,
			 &(struct list){ "stalls", "stall",
					 job->rows.list.count, limit,
					 emit_stall, job },
			 err);
}

static bool write_answer(struct job *job, uint64_t limit, struct error *err)
{
	struct request *request = job->watching.request;
	const struct lag *lag = &job->watching.watch.lag;
	struct text *out = request->text;

	text_add(out, job->is_live && job->rows.count ? "\n" : "");
	if (!list_show(request,
		       &(struct list){ "groups", "group",
				       job->rows.groups.count, limit,
				       write_group, job },
		       err))
		return false;
	request_print_warnings(request);
	if (job->has_core)
		text_add_between(out, "Wrote a core of the first stall to ",
				 args_value(&request->args, "save"), ".\n");
	text_printf(out, "%zu stall%s of ", job->rows.count,
		    plural(job->rows.count));
	write_ms(job->threshold_ns, out);
	text_add_real(out, " or more in %.1f s. Lag: ",
		      (double)job->elapsed_ns / 1e9);
	text_add_real(out, "p50 %.1f ms, ",
		      (double)lag_percentile(lag, 50) / 1e3);
	text_add_real(out, "p99 %.1f ms, ",
		      (double)lag_percentile(lag, 99) / 1e3);
	text_add_real(out, "max %.1f ms.\n", (double)lag->max_us / 1e3);
	return true;
}

static bool watch_stalls(struct job *job, uint64_t duration_ns,
			 struct error *err)
{
	struct watching *watching = &job->watching;
	struct request *request = watching->request;

	if (!watching_init(
		    watching,
		    (struct watch_options){ .threshold_ns = job->threshold_ns },
		    err))
		return false;
	if (job->wants_core && !request->frontend->control &&
	    !request->target->while_stopped)
		return error_usage(
			err,
			"--save has to stop the process, so it does not go with --no-stop");
	job->started_unix_us = clock_unix_us(watching->watch.started);
	if (job->is_live) {
		text_printf(request->text, "Watching process %d for ",
			    request->target->pid);
		text_add_duration(request->text, duration_ns / 1000);
		text_add(request->text, "; Ctrl-C ends it sooner.\n");
	}
	if (!output_flush(&request->output, err) ||
	    !watching_run(watching, duration_ns, err))
		return false;
	job->elapsed_ns = clock_now() - watching->watch.started;
	watching_end(watching);
	stall_rows_update(&job->rows, &watching->watch);
	stall_rows_group(&job->rows);
	return !job->has_core || output_commit(&job->core, err);
}

/* The most that a length may be short by, if that is over 10 ms and 10%. */
static uint64_t worst_shortfall(const struct stall_rows *rows)
{
	uint64_t worst = 0;

	array_each (row, &rows->list) {
		const struct span *span = &row->stall.span;

		if (span->unseen_ns > MAX(10 * MILLISECOND, span->length / 10))
			worst = MAX(worst, span->unseen_ns);
	}
	return worst;
}

static void warn(struct job *job)
{
	struct warnings *warnings = &job->watching.request->warnings;
	uint64_t gap = 0, shortfall = worst_shortfall(&job->rows);

	array_each (scheduler, &job->watching.watch.schedulers)
		gap = MAX(gap, scheduler->detector.longest_gap);
	if (gap > job->threshold_ns)
		warnings_add(warnings,
			     "stplugin itself got no CPU for up to %" PRIu64
			     " ms, and may have missed a stall then",
			     gap / MILLISECOND);
	if (shortfall)
		warnings_add(warnings,
			     "stplugin itself got no CPU as a stall began or "
			     "ended, so it may be up to %" PRIu64
			     " ms longer than shown",
			     shortfall / MILLISECOND + 1);
	if (job->rows.count > STALL_ROWS_MAX)
		warnings_add_damage(
			warnings,
			"only the first %d of %zu stalls were kept; raise --threshold",
			STALL_ROWS_MAX, job->rows.count);
}

static bool apply_gate(const struct job *job, struct error *err)
{
	size_t count = job->rows.count;

	if (count)
		return error_as(err, ERROR_CHECK, "--fail found %zu stall%s",
				count, plural(count));
	job->watching.request->answered = true;
	return !job->watching.why_ended ||
	       error_set(
		       err,
		       "cannot tell whether --fail passes: the watch ended early");
}

static bool run(struct request *request, struct error *err)
{
	const struct args *args = &request->args;
	CLEANUP(job_fini)
	struct job job = { .watching = { request, step, save },
			   .rows.request = request,
			   .threshold_ns = 50 * MILLISECOND,
			   .is_live = request_width(request),
			   .core.fd = -1,
			   .wants_core = args_has(args, "save") };
	uint64_t limit = request->emitter ? UINT64_MAX : GROUPS_IN_TEXT;
	uint64_t duration_ns = 10 * SECOND;

	request_use_colours(request);
	if (!request_limit_operands(request, 0, err) ||
	    !args_time(args, "duration", &duration_ns, err) ||
	    !args_time(args, "threshold", &job.threshold_ns, err) ||
	    !args_limit(args, &limit, err))
		return false;
	if (job.threshold_ns < THRESHOLD_MIN)
		return error_usage(
			err,
			"--threshold is at least 5ms, since it looks once a millisecond");
	if (job.threshold_ns >= duration_ns)
		return error_usage(
			err,
			"--threshold must be shorter than --duration; a number with no unit is in seconds");
	if (job.wants_core &&
	    !(output_init_core(&job.core, &request->frontend->screen,
			       args_value(args, "save"), core_export_made,
			       err) &&
	      request_add_file(request, &job.core, err)))
		return false;
	if (!watch_stalls(&job, duration_ns, err))
		return false;
	warn(&job);
	return (request->emitter ? emit_answer : write_answer)(&job, limit,
							       err) &&
	       (!args_has(args, "fail") || apply_gate(&job, err));
}

const struct command command_stalls = {
	.name = "st_stalls",
	.summary = "Catch each time that the event loop is held up.",
	.description =
		"It watches the running program, loads nothing, and needs no perf events. A stall\n"
		"is a time in which a scheduler does not look for events. The cause is a coroutine\n"
		"that is spinning, or is blocked in a system call; or the scheduler is starved by\n"
		"coroutines that all yield; or its thread is descheduled. Stalls with the same\n"
		"stack are grouped, worst first.",
	.options =
		(const struct option[]){
			{ "duration", "DURATION",
			  "How long to watch; 10s by default." },
			{ "threshold", "DURATION",
			  "The shortest stall; 50ms by default." },
			{ "fail", NULL,
			  "Answer, and then fail if there was a stall." },
			{ "save", "FILE",
			  "Write a core during the first stall." },
			{ "limit", "N",
			  "Show N groups, or N stalls in JSON; -1 is all." },
			{ 0 },
		},
	.run = run,
};
