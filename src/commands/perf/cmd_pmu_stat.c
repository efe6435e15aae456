/* pmu_stat: counts events, for one window or from `start` to `stop`. */
#include "commands/coro/describe.h"
#include "commands/perf/stat_report.h"
#include "perf/pt/pt_config.h"
#include "perf/window/planner.h"

enum verb {
	VERB_START,
	VERB_READ,
	VERB_STOP,
	VERB_WINDOW, /* none was given: start, run for a while, and stop */
};

static const char *const verbs[] = { "start", "read", "stop", NULL };

struct job {
	struct request *request;
	enum verb verb;
	struct plan plan;
	struct outside outside;
	struct session session;
	struct stat_report report;
	struct filter filter;
};

static void job_fini(struct job *job)
{
	breakdown_fini(&job->report.breakdown);
	metrics_fini(&job->report.metrics);
	events_fini(&job->report.events);
	filter_fini(&job->filter);
	session_fini(&job->session);
}

/* The name of a given option that only affects how to count, or NULL. */
static const char *find_counting_option(const struct args *args)
{
	static const char *const names[] = { "events",	 "interval", "mode",
					     "all-cpus", "cpu",	     "outside",
					     "trace" };

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (args_has(args, names[i]))
			return names[i];
	return NULL;
}

static bool parse_verb(struct job *job, struct error *err)
{
	const struct args *args = &job->request->args;

	job->verb = VERB_WINDOW;
	array_each (word, &args->words) {
		for (job->verb = 0; verbs[job->verb]; job->verb++)
			if (string_is(word->text, verbs[job->verb]))
				break;
		if (job->verb == VERB_WINDOW)
			return error_usage(err,
					   "\"%s\" is not start, read or stop",
					   word->text);
	}
	if (job->verb == VERB_START && !job->request->frontend->control)
		return error_usage(
			err, "`start` needs GDB, or the agent in LD_PRELOAD");
	if (job->verb != VERB_WINDOW && args_has(args, "duration"))
		return error_usage(err, "`%s` takes no --duration",
				   verbs[job->verb]);
	if ((job->verb == VERB_READ || job->verb == VERB_STOP) &&
	    find_counting_option(args))
		return error_usage(err, "--%s belongs with `start`",
				   find_counting_option(args));
	if (job->verb == VERB_WINDOW && args_has(args, "trace"))
		return error_usage(
			err,
			"--trace belongs with `start`; for a window, use pmu_trace");
	return request_limit_operands(job->request, 1, err);
}

static bool parse(struct job *job, struct error *err)
{
	const struct args *args = &job->request->args;
	struct stat_report *report = &job->report;
	struct plan *plan = &job->plan;
	unsigned by = args_has(args, "all-cpus") ? BY_CPU : BY_COROUTINE;
	unsigned mode = MODE_AUTO;

	if (!parse_verb(job, err) ||
	    !pmu_parse(job->request, &report->events, plan, err) ||
	    !stat_metrics_choose(report, err) ||
	    !filter_init(&job->filter, args, err) ||
	    !args_choice(args, "by", &by, err) ||
	    !args_choice(args, "mode", &mode, err) ||
	    !args_time(args, "interval", &plan->interval_ns, err) ||
	    !pmu_parse_limit(job->request, &report->limit, err) ||
	    (!report->events.list.count &&
	     !events_parse(&report->events, PLAN_DEFAULT_EVENTS, err)))
		return false;
	if (job->verb != VERB_WINDOW)
		plan->duration_ns = 0;
	if (plan->interval_ns &&
	    plan->duration_ns / plan->interval_ns >= TABLE_INTERVALS_MAX)
		return error_usage(err,
				   "that makes %d intervals or more, which is "
				   "past the limit; lengthen --interval",
				   TABLE_INTERVALS_MAX);

	bool per_cpu = by == BY_CPU || plan->system_wide || plan->some_cpus;

	if (per_cpu && mode == MODE_EXACT)
		return error_usage(err,
				   "exact mode follows threads, so it does "
				   "not go with -a, -C or --by cpu");
	if (job->filter.is_used && (by > BY_START || job->verb == VERB_START))
		return error_usage(
			err,
			"filters choose among the coroutines in an answer, so they do not go with `start`, -a, or --by thread or cpu");
	report->by = by;
	plan->mode = per_cpu && mode == MODE_AUTO ? MODE_SAMPLE : mode;
	planner_add_events(plan, &report->events);
	return true;
}

/* The table keeps only the newest intervals; the first row has the rest. */
static void warn_of_old_intervals(struct job *job)
{
	const struct shares *intervals = &job->report.breakdown.by[BY_INTERVAL];

	if (intervals->list.count && intervals->list.items->number > 1)
		warnings_add(
			&job->request->warnings,
			"the first %" PRIu64 " intervals are summed in one "
			"row, since a table keeps only %d",
			intervals->list.items->number, TABLE_INTERVALS_MAX);
}

/* Exact mode follows only the schedulers that existed at the start. */
static void warn_of_late_schedulers(struct job *job)
{
	const struct shares *by = job->report.breakdown.by;

	if (!(job->report.table->flags & TABLE_EXACT))
		return;
	array_each (thread, &by[BY_THREAD].list)
		for (size_t i = 0;
		     !thread->has_all_events && i < by[BY_COROUTINE].list.count;
		     i++)
			if (by[BY_COROUTINE].list.items[i].tid == thread->tid) {
				warnings_add_damage(
					&job->request->warnings,
					"the coroutines of threads "
					"that began after the counting "
					"did, such as %" PRIu64
					", are sampled, and their switches are not counted",
					thread->tid);
				return;
			}
}

static void warn_of_sampling(struct job *job)
{
	const struct table *table = job->report.table;

	if (table->flags & TABLE_EXACT)
		return;
	if (!job->report.events.elsewhere)
		pmu_warn_of_rate(job->request);
	for (size_t i = 0; i < table->event_count; i++) {
		const struct table_event *event = &table->events[i];

		if (!event->error &&
		    !(event->flags & (EVENT_SAMPLED | EVENT_OF_DEVICE)))
			warnings_add(&job->request->warnings,
				     "%s cannot be sampled, so only exact mode "
				     "splits it among coroutines",
				     event->name);
	}
}

/* SHOWS_ALL_SPLITS is true for JSON, which ignores --by. */
static void warn(struct job *job, bool shows_all_splits)
{
	struct stat_report *report = &job->report;
	struct warnings *warnings = &job->request->warnings;
	const struct table *table = report->table;

	pmu_warn(job->request, table);
	warn_of_sampling(job);
	warn_of_old_intervals(job);
	warn_of_late_schedulers(job);
	if (!report->view->snapshot &&
	    (report->by <= BY_START ||
	     (shows_all_splits && report->view->target)))
		warnings_add_damage(warnings,
				    "there are no counts by coroutine: %s",
				    report->view->why_not.text);
	if (!report->view->snapshot && report->by <= BY_START)
		report->by = BY_THREAD;
	if (report->view->snapshot &&
	    (table->unknown_exits || !(table->flags & TABLE_SEES_EXITS)))
		warnings_add(warnings,
			     "exits were not all followed, so a coroutine may "
			     "have the counts of an earlier one on its stack");
}

static bool add_flight_recorder(struct job *job, struct error *err)
{
	struct pt_terms terms;

	return !args_has(&job->request->args, "trace") ||
	       (pt_config_check(&job->plan, &job->session.before, err) &&
		pt_config_parse(&terms, NULL, err) &&
		pt_config_plan(&job->plan, &terms, PT_RECORDER_SIZE,
			       &job->request->warnings, err));
}

static bool start(struct job *job, struct error *err)
{
	struct session *session = &job->session;
	const char *why_outside = NULL;

	if (job->verb == VERB_START && session_is_counting(session))
		return error_set(err, "it is already counting; see `pmu_stat "
				      "read` and `pmu_stat stop`");
	if (args_has(&job->request->args, "outside"))
		why_outside = "as asked";
	else if (job->plan.system_wide && job->verb == VERB_WINDOW)
		why_outside = "-a needs no helper";
	return planner_set_target(&job->plan, &session->before, err) &&
	       add_flight_recorder(job, err) &&
	       session_start(session, &job->plan, &job->outside, why_outside,
			     err);
}

static void warn_after_start(struct job *job)
{
	struct request *request = job->request;
	const struct session *session = &job->session;
	const struct table *table = session->table;

	for (size_t i = 0; i < table->event_count; i++) {
		struct event_status status = pmu_event_status(
			&table->events[i], &job->report.events);

		if (status.remedy && args_has(&request->args, "events"))
			warnings_add(&request->warnings, "%s is %s: %s",
				     status.event->name, status.label,
				     status.remedy);
	}
	if (session->outside)
		warnings_add(
			&request->warnings,
			"counting is from outside, so it ends with GDB and "
			"no core will have it: %s",
			session->why_outside.text);
}

static void write_started(const struct stat_report *report, struct text *out)
{
	text_add(out, "Counting");
	if (!report->why_outside)
		text_printf(out, " in helper thread %" PRIu64,
			    report->table->helper_tid);
	text_add(out, ". Continue or detach; later, `pmu_stat read` or "
		      "`pmu_stat stop`.\n");
}

static bool identify(struct job *job, struct error *err)
{
	struct breakdown *breakdown = &job->report.breakdown;
	struct view *view = job->report.view;
	struct map chosen = { 0 };
	bool ok = !job->filter.is_used ||
		  pmu_choose(view, &job->filter, &chosen, err);

	if (job->filter.is_used)
		breakdown_keep(breakdown, &chosen);
	map_fini(&chosen, NULL);
	array_each (share, &breakdown->by[BY_COROUTINE].list) {
		const struct coro task = { .kind = share->kind,
					   .start = share->start };

		if (share->coro)
			share->identity = view_identity(
				view, share->kind, share->start, share->arg);
		if (view->snapshot)
			share->handler = describe_handler(view->snapshot, &task,
							  &share->identity);
	}
	breakdown_group(breakdown);
	return ok;
}

static bool answer(struct job *job, bool unload_agent, struct error *err)
{
	struct session *session = &job->session;
	struct stat_report *report = &job->report;

	report->view = session_view(session);
	report->table = session->table;
	report->why_outside =
		session->outside ? session->why_outside.text : NULL;
	if (!breakdown_init(&report->breakdown, report->table,
			    report->view->snapshot, !session->lost_program,
			    err) ||
	    !stat_metrics_add_built_in(report, err))
		return false;

	/* Do this now: unloading the agent lets the program run. */
	if (!identify(job, err))
		return false;
	/* Keep the table if the answer is going to fail. */
	if (!no_memory_check(err))
		return false;
	if (unload_agent)
		session_remove(session);
	session_release(session);
	if (job->request->emitter) {
		warn(job, true);
		return stat_json_emit(report, err);
	}
	if (job->verb == VERB_START) {
		write_started(report, job->request->text);
		return true;
	}
	warn(job, false);
	return stat_text_write(report, err);
}

static bool answer_from_table(struct job *job, struct error *err)
{
	struct session *session = &job->session;
	const struct target *target = session->before.target;
	const char *unused = find_counting_option(&job->request->args);
	bool stop = job->verb == VERB_STOP;

	job->report.events.elsewhere = target && target->kind == TARGET_CORE;
	if (unused)
		warnings_add(&job->request->warnings,
			     "--%s has no effect on a core", unused);
	if (session_adopt(session))
		return session_read(session, stop ? REQUEST_STOP : REQUEST_READ,
				    err) &&
		       answer(job, stop, err);
	if (!target)
		return error_set(err, "%s", session->before.why_not.text);
	if (target->kind != TARGET_CORE)
		return error_set(
			err,
			"nothing is being counted; begin with `pmu_stat start`");
	stat_times_answer(job->request, target);
	return true;
}

static bool run(struct request *request, struct error *err)
{
	CLEANUP(job_fini)
	struct job job = { .request = request,
			   .session = pmu_session(request),
			   .report.request = request };
	struct session *session = &job.session;

	if (!parse(&job, err))
		return false;

	bool reads = job.verb == VERB_READ || job.verb == VERB_STOP;

	session->before_detail = session->after_detail =
		filter_needs(&job.filter);
	if (job.verb == VERB_WINDOW && !job.filter.is_used)
		session->before_detail = SNAPSHOT_NO_FRAMES;
	if (!session_init(session, !reads && !job.plan.system_wide, err))
		return false;
	if (job.verb == VERB_WINDOW && session->before.target &&
	    session->before.target->kind == TARGET_CORE)
		reads = true;
	if (reads)
		return answer_from_table(&job, err);
	if (!start(&job, err))
		return false;
	if (job.verb == VERB_START) {
		session_leave_running(session);
		warn_after_start(&job);
		return answer(&job, false, err);
	}
	return session_run(session, job.plan.duration_ns, "Counting", err) &&
	       session_read(session, REQUEST_STOP, err) &&
	       session_refresh_view(session, err) && answer(&job, true, err);
}

static const struct choice splits[] = {
	{ "coroutine", BY_COROUTINE },
	{ "handler", BY_HANDLER },
	{ "stream", BY_STREAM },
	{ "start", BY_START },
	{ "thread", BY_THREAD },
	{ "cpu", BY_CPU },
	{ 0 },
};

static const struct choice modes[] = {
	{ "exact", MODE_EXACT },
	{ "sample", MODE_SAMPLE },
	{ 0 },
};

const struct command command_pmu_stat = {
	.name = "pmu_stat",
	.operands = "[start|read|stop]",
	.summary = "Count perf events for each coroutine.",
	.description =
		"It loads a helper thread into the program, lets the program run for a while,\n"
		"and unloads the helper. \"start\" leaves the helper counting, even after continue\n"
		"or detach, until \"stop\"; \"read\" shows the counts so far. A core taken meanwhile\n"
		"has the counts too, and pmu_stat reads them. If loading is unsafe, it counts\n"
		"from outside the program instead.",
	.options =
		(const struct option[]){
			PMU_OPTION_EVENTS,
			PMU_OPTION_DURATION,
			{ "by", NULL, "Show one row for each of these.",
			  .choices = splits },
			{ "interval", "DURATION",
			  "Also show the totals for each interval." },
			PMU_OPTIONS_PLACE,
			{ "mode", NULL,
			  "The default is exact, unless that costs too much.",
			  .choices = modes },
			{ "metrics", "METRIC",
			  "Metrics or groups of them, separated by commas.",
			  'M' },
			{ "metrics-file", "FILE",
			  "Read metrics from a JSON file in perf's format.",
			  0 },
			{ "outside", NULL, "Load nothing into the program.",
			  0 },
			{ "trace", NULL,
			  "With start: keep a recent trace for pmu_trace." },
			FILTER_OPTIONS,
			{ "limit", "N", "Show N rows, or all with -1." },
			{ 0 },
		},
	.keywords = verbs,
	.run = run,
};
