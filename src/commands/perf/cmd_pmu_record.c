/* pmu_record: samples events with their stacks, from outside the program. */
#include "commands/formats.h"
#include "commands/perf/record_spe.h"
#include "commands/perf/record_wall.h"
#include "perf/collector/system.h"
#include "perf/spe/spe_config.h"
#include "perf/window/planner.h"

#include <fnmatch.h>

struct job {
	struct plan plan;
	struct session session;
	struct record_report report;
	struct spe_report spe; /* its period is 0 for other events */
	struct filter filter;
	struct map chosen; /* the coroutines that pass it, by address */
	struct view wall_view;
	struct table *wall_table;
	bool is_wall;
	enum format format;
	struct output file;
};

/*
 * The order matters: the collector uses the recorder, and the recorder uses the
 * session's target.
 */
static void job_fini(struct job *job)
{
	session_release(&job->session);
	record_spe_fini(&job->spe);
	record_report_fini(&job->report);
	session_fini(&job->session);
	identities_fini(&job->wall_view.identities);
	free(job->wall_table);
	map_fini(&job->chosen, NULL);
	filter_fini(&job->filter);
	output_fini(&job->file);
}

static bool parse_rate(const struct args *args, struct plan_recording *out,
		       struct error *err)
{
	uint64_t size = 0;

	if (args_has(args, "freq") && args_has(args, "count"))
		return error_usage(err, "give -F or -c, not both");
	if (!args_range(args, "freq", 1, INT32_MAX, &out->frequency, err) ||
	    !args_range(args, "count", 1, INT64_MAX, &out->period, err) ||
	    !args_range(args, "stack-size", 256, RECORDER_COPY_MAX, &size, err))
		return false;
	if (out->frequency > system_sample_rate_limit())
		return error_usage(
			err,
			"--freq is above %" PRIu64
			", which is kernel.perf_event_max_sample_rate",
			system_sample_rate_limit());
	out->stack_size = size - size % sizeof(uint64_t);
	return true;
}

static bool plan_event(struct job *job, const struct event *event,
		       struct error *err)
{
	if (spe_config_matches(event))
		return spe_config_plan(&job->plan, event, err);
	return !event->parts.count || event->parts.items[0].cpu == -1 ||
	       error_usage(err,
			   "%s belongs to a device and has no stacks; count it "
			   "with pmu_stat",
			   event->name);
}

static bool find_wall(const struct args *args, bool *out, struct error *err)
{
	size_t lists = 0;
	bool is_named = false;

	array_each (given, &args->options)
		if (string_is(given->option->name, "events")) {
			lists++;
			*out |= strcasecmp(given->value, WALL_EVENT) == 0;
			is_named |= !fnmatch("?(*,)" WALL_EVENT "?(,*)",
					     given->value, FNM_EXTMATCH);
		}
	return (*out ? lists == 1 : !is_named) ||
	       error_usage(err, WALL_EVENT
			   " is no perf event, so record it by itself");
}

static bool parse(struct request *request, struct job *job, struct error *err)
{
	const struct args *args = &request->args;
	struct record_report *report = &job->report;
	unsigned source = SYMBOLS_DWARF;

	if (!request_limit_operands(request, 0, err) ||
	    !find_wall(args, &job->is_wall, err) ||
	    !pmu_parse(request, job->is_wall ? NULL : &report->events,
		       &job->plan, err) ||
	    !filter_init(&job->filter, args, err) ||
	    !parse_rate(args, &job->plan.recording, err) ||
	    !args_choice(args, "symbols", &source, err) ||
	    !pmu_parse_limit(request, &report->limit, err) ||
	    !format_choose(request, &job->format, err) ||
	    (!report->events.list.count && !job->is_wall &&
	     !events_parse(&report->events, "cpu-clock", err)))
		return false;
	planner_add_events(&job->plan, &report->events);
	array_each (event, &report->events.list)
		if (!plan_event(job, event, err))
			return false;
	job->spe =
		(struct spe_report){ report, .period = job->plan.aux.period };
	report->recorder.keeps_samples = args_has(args, "raw");
	if (report->recorder.keeps_samples && job->format != FORMAT_OWN)
		return error_usage(err, "--raw goes with text or JSON only");
	if (report->recorder.keeps_samples)
		request_answer_with_data(request);
	report->symbolizer.source = source;
	report->symbolizer.with_process = job->plan.system_wide;
	job->plan.mode = MODE_SAMPLE;
	return job->format == FORMAT_OWN ||
	       format_open(request, job->format, &job->file, err);
}

/* Warn of each event that failed to open. If all did, fail before running. */
static bool check_events(struct request *request, const struct job *job,
			 struct error *err)
{
	const struct table *table = job->session.table;
	size_t failed = 0;

	for (size_t i = 0; i < table->event_count; i++) {
		const struct table_event *event = &table->events[i];

		if (!event->error)
			continue;
		error_set(err, "%s is %s: %s", event->name,
			  planner_error_label(event),
			  planner_remedy(event, &job->report.events));
		if (++failed < table->event_count)
			warnings_add_damage(&request->warnings, "%s",
					    err->text);
	}
	return failed < table->event_count;
}

static bool write_file(struct request *request, struct job *job,
		       struct error *err)
{
	struct profile *profile = &job->report.symbolizer.profile;
	AUTO_TEXT struct text title = { 0 };

	text_add(&title,
		 profile->kind_count == 1 ? profile->kinds[0].name : "Samples");
	if (job->plan.system_wide)
		text_add(&title, " of the whole system");
	else
		text_printf(&title, " of process %d", job->plan.pid);
	profile->title = text_string(&title);
	if (!format_write(profile, job->format, &job->file, err))
		return false;
	format_summarize(request, format_name(job->format), "sample",
			 job->report.recorder.sample_count, job->file.flushed);
	if (request->emitter)
		emit_integer(request->emitter, "lost", job->report.table->lost);
	return true;
}

/* Filters choose among the coroutines that exist at the start. */
static bool choose(struct job *job, struct error *err)
{
	if (!job->filter.is_used)
		return true;
	job->report.recorder.chosen = &job->chosen;
	return pmu_choose(job->report.view, &job->filter, &job->chosen, err);
}

static bool record(struct request *request, struct job *job, struct error *err)
{
	struct session *session = &job->session;
	struct record_report *report = &job->report;

	if (job->is_wall) {
		report->view = &job->wall_view;
		if (!record_wall(report, &job->filter, &job->plan,
				 &job->wall_table, err))
			return false;
		report->table = job->wall_table;
		return true;
	}
	report->view = &session->before;
	session->before_detail =
		filter_needs(&job->filter) ?: SNAPSHOT_NO_FRAMES;
	if (!session_init(session, !job->plan.system_wide, err) ||
	    !planner_set_target(&job->plan, report->view, err) ||
	    !recorder_init(&report->recorder, report->view, &job->plan, err) ||
	    !choose(job, err))
		return false;
	if (job->spe.period)
		spe_config_set_threads(&job->plan, report->view->target,
				       &request->warnings);
	if (!session_start(session, &job->plan, &report->recorder.outside,
			   "it unwinds as it goes", err) ||
	    !check_events(request, job, err) ||
	    !session_run(session, job->plan.duration_ns, "Recording", err) ||
	    !session_read(session, REQUEST_STOP, err) ||
	    !aux_streams_copy(&job->spe.streams, session->table, report->view,
			      true, err))
		return false;
	session_release(session);
	report->table = session->table;
	if (job->spe.period) {
		job->spe.collisions = session->table->lost;
		session->table->lost = 0;
		return record_spe_summarize(&job->spe, err);
	}
	if (!job->plan.recording.frequency && !job->plan.recording.period)
		pmu_warn_of_rate(request);
	return true;
}

static bool run(struct request *request, struct error *err)
{
	CLEANUP(job_fini)
	struct job job = { .session = pmu_session(request),
			   .report.request = request,
			   .file.fd = -1 };

	if (!parse(request, &job, err) || !record(request, &job, err) ||
	    !record_report_prepare(&job.report, err))
		return false;
	if (job.spe.period)
		job.session.table->lost += job.spe.lost;
	if (job.format != FORMAT_OWN)
		return write_file(request, &job, err);
	return record_report_answer(&job.report,
				    job.spe.period ? &job.spe : NULL, err);
}

static bool writes_file(const struct request *request)
{
	enum format format = FORMAT_OWN;

	return format_choose(request, &format, IGNORE_ERROR) &&
	       format != FORMAT_OWN;
}

static const struct choice symbol_sources[] = {
	{ "none", SYMBOLS_NONE },
	{ "elf", SYMBOLS_ELF },
	{ "dwarf", SYMBOLS_DWARF },
	{ 0 },
};

static const struct choice formats[] = {
	{ "text", FORMAT_OWN },
	{ "folded", FORMAT_FOLDED },
	{ "svg", FORMAT_SVG },
	{ "pprof", FORMAT_PPROF },
	{ 0 },
};

const struct command command_pmu_record = {
	.name = "pmu_record",
	.summary = "Sample perf events, with each coroutine's whole stack.",
	.description =
		"It lets the program run for a while, and loads nothing into it. The default\n"
		"event is cpu-clock, at 999 Hz. Every page fault and every tracepoint hit is\n"
		"sampled. \"svg\" is a flame graph, and \"pprof\" is for `go tool pprof`. An Arm SPE\n"
		"event, such as arm_spe_0/load_filter=1/, gives latencies and data addresses\n"
		"instead of stacks.\n\n"
		"The event \"wall\" samples every coroutine, running or parked, 49 times a second. It\n"
		"shows where time is spent waiting, and needs no perf events.",
	.options =
		(const struct option[]){
			PMU_OPTION_EVENTS,
			{ "freq", "HZ", "Take this many samples a second.",
			  'F' },
			{ "count", "PERIOD",
			  "Take one sample for every PERIOD events.", 'c' },
			PMU_OPTION_DURATION,
			PMU_OPTIONS_PLACE,
			{ "raw", NULL,
			  "List every sample, with a tracepoint's fields." },
			{ "symbols", NULL,
			  "How frames are named; dwarf by default.",
			  .choices = symbol_sources },
			{ "format", NULL,
			  "By default, chosen by the extension of FILE.",
			  .choices = formats },
			{ "stack-size", "BYTES",
			  "Copy this much of each stack." },
			FILTER_OPTIONS,
			{ "limit", "N", "Show N rows, or all with -1." },
			{ 0 },
		},
	.writes_file = writes_file,
	.run = run,
};
