/*
 * pmu_trace: takes an instruction trace from a file, from the flight recorder
 * of `pmu_stat start --trace`, from Intel PT or by stepping, and decodes it.
 */
#include "base/clock.h"
#include "commands/perf/trace_report.h"
#include "perf/pt/call_tree.h"
#include "perf/pt/decoder.h"
#include "perf/pt/stepper.h"
#include "perf/pt/trace_file.h"
#include "perf/window/planner.h"

struct job {
	struct request *request;
	struct plan plan;
	struct pt_terms terms;
	struct step_limits limits;
	bool wants_new_trace;

	struct outside outside;
	struct session session;
	struct code code;
	struct trace_report report;
	struct output saved, chrome;
};

static void job_fini(struct job *job)
{
	flow_fini(&job->report.flow);
	code_fini(&job->code);
	capture_fini(&job->report.capture);
	session_fini(&job->session);
	output_fini(&job->saved);
	output_fini(&job->chrome);
}

static bool parse_window(struct job *job, struct error *err)
{
	static const char *const options[] = { "source", "duration", "switches",
					       "instructions", "config" };
	const struct args *args = &job->request->args;
	struct step_limits *limits = &job->limits;
	unsigned source = SOURCE_PT;

	for (size_t i = 0; i < COUNT_OF(options); i++) {
		job->wants_new_trace |= args_has(args, options[i]);
		if (job->wants_new_trace && args_has(args, "input"))
			return error_usage(err, "--%s does not go with --input",
					   options[i]);
	}
	/* Saving it again would give a damaged file a valid checksum. */
	if (args_has(args, "save") && args_has(args, "input"))
		return error_usage(err, "--save does not go with --input");
	if (!args_choice(args, "source", &source, err) ||
	    !args_range(args, "switches", 1, INT64_MAX, &limits->switches,
			err) ||
	    !args_range(args, "instructions", 1, INT64_MAX,
			&limits->instructions, err) ||
	    !pt_config_parse(&job->terms, args_value(args, "config"), err))
		return false;
	if (limits->instructions && source != SOURCE_STEP)
		return error_usage(err, "--instructions needs --source step");
	job->report.capture.source = source;
	limits->duration_ns =
		(limits->switches || limits->instructions ? 10 : 2) * SECOND;
	return args_time(args, "duration", &limits->duration_ns, err);
}

static bool open_file(struct job *job, const char *option, struct output *file,
		      struct error *err)
{
	const char *path = args_value(&job->request->args, option);

	return !path ||
	       ((file == &job->saved ? output_init_binary : output_init)(
			file, &job->request->frontend->screen, path, err) &&
		request_add_file(job->request, file, err));
}

static bool parse(struct job *job, struct error *err)
{
	struct request *request = job->request;

	job->report.depth = UINT32_MAX;
	return request_limit_operands(request, 0, err) &&
	       parse_window(job, err) &&
	       pmu_parse_limit(request, &job->report.limit, err) &&
	       args_range(&request->args, "depth", 0, UINT32_MAX,
			  &job->report.depth, err) &&
	       open_file(job, "save", &job->saved, err) &&
	       open_file(job, "chrome", &job->chrome, err);
}

static bool from_file(struct job *job, const char *name, struct error *err)
{
	AUTO_FREE char *path = file_expand_path(name);

	return path ? trace_file_read(&job->report.capture, path,
				      job->request->frontend->attach,
				      &job->request->warnings, err)
		    : error_no_memory(err);
}

static bool copy_streams(struct job *job, struct error *err)
{
	struct session *session = &job->session;
	struct capture *capture = &job->report.capture;

	if (session->before.target->kind == TARGET_PROCESS)
		capture->cpu = pt_config_cpu();
	return aux_streams_copy(&capture->streams, session->table,
				&session->before, session->outside != NULL,
				err);
}

/* Read the table of `pmu_stat start --trace`, and set FOUND if there is one. */
static bool read_flight_recorder(struct job *job, bool *found,
				 struct error *err)
{
	struct session *session = &job->session;

	*found = !job->wants_new_trace && session_adopt(session);
	if (*found && !session_read(session, REQUEST_READ, err))
		return false;
	*found = *found && session->before.target &&
		 session->table->aux_history_count;
	if (!*found)
		session->outside = NULL;
	return session->before.target ||
	       error_set(err, "`pmu_stat start` is counting another process; "
			      "stop that, or give --duration");
}

static bool from_flight_recorder(struct job *job, struct error *err)
{
	if (job->plan.runtime.scheduler_count >
	    job->session.table->aux_history_count)
		warnings_add_damage(
			&job->request->warnings,
			"only %u of %u schedulers were traced",
			(unsigned)job->session.table->aux_history_count,
			job->plan.runtime.scheduler_count);
	job->report.capture.listed_after_trace = true;
	if (job->session.before.target->kind == TARGET_CORE)
		warnings_add_damage(
			&job->request->warnings,
			"the trace ends where the helper last copied it, which "
			"may be before the core was taken");
	return copy_streams(job, err);
}

static bool from_hardware(struct job *job, struct error *err)
{
	struct session *session = &job->session;
	struct plan *plan = &job->plan;

	if (!pt_config_plan(plan, &job->terms, PT_WINDOW_SIZE,
			    &job->request->warnings, err))
		return false;
	plan->aux.switches = job->limits.switches;
	plan->aux.keeps_first = job->limits.switches;
	plan->duration_ns = job->limits.duration_ns;
	plan->runtime.exit_at = 0;
	if (!session_start(session, plan, &job->outside, "it needs no helper",
			   err) ||
	    !session_run(session, plan->duration_ns, "Tracing", err) ||
	    !session_read(session, REQUEST_STOP, err) ||
	    !copy_streams(job, err) || !session_refresh_view(session, err))
		return false;
	if (session->before.target->running_now)
		aux_streams_confirm(&job->report.capture.streams,
				    &session->after);
	return true;
}

static bool from_steps(struct job *job, struct error *err)
{
	struct session *session = &job->session;
	struct request *request = job->request;

	if (!session->control)
		return error_set(err, "--source step needs GDB; attach that to "
				      "the process and run pmu_trace there");
	if (!session_prepare(session, err))
		return false;
	warnings_add(&request->warnings,
		     "stepping slows the program to some 30,000 instructions a "
		     "second, and holds its other threads still");
	request_print_warnings(request);
	return (request->emitter || output_flush(&request->output, err)) &&
	       stepper_run(session, &job->plan, &job->terms, &job->limits,
			   &job->report.capture, err) &&
	       session_refresh_view(session, err);
}

static bool from_target(struct job *job, struct error *err)
{
	struct session *session = &job->session;
	struct capture *capture = &job->report.capture;
	bool recorded;

	job->plan.mode = MODE_SAMPLE;
	if (!session_init(session, true, err) ||
	    !read_flight_recorder(job, &recorded, err) ||
	    !planner_set_target(&job->plan, &session->before, err) ||
	    !pt_config_check(&job->plan, &session->before, err) ||
	    !capture_list_coroutines(capture, session->before.snapshot, err))
		return false;
	if (!recorded && session->before.target->kind != TARGET_PROCESS)
		return error_set(err,
				 "a new trace needs a live process on this "
				 "machine; a core has one only after "
				 "`pmu_stat start --trace`");

	bool (*take)(struct job * job, struct error * err) =
		capture->source == SOURCE_STEP ? from_steps : from_hardware;

	if (!(recorded ? from_flight_recorder : take)(job, err))
		return false;
	session_release(session);
	capture->switch_at = job->plan.runtime.switch_at;
	capture->target = session_view(session)->target;
	return true;
}

static void warn(struct job *job)
{
	struct warnings *warnings = &job->request->warnings;
	size_t gaps = 0;
	size_t unknown = 0;

	array_each (slice, &job->report.flow.slices) {
		gaps += slice->gap != NULL;
		unknown += !slice->gap && !slice->coroutine;
	}
	if (job->report.capture.source == SOURCE_PT &&
	    job->report.flow.slices.count - gaps < job->limits.switches)
		warnings_add(warnings, "the time or the buffer ran out before "
				       "that many switches; see --duration");
	if (gaps)
		warnings_add_damage(warnings, "the trace has %zu gap%s", gaps,
				    plural(gaps));
	if (unknown)
		warnings_add_damage(
			warnings,
			"the coroutine of %zu slice%s is unknown: the "
			"record of switches is missing there, or does "
			"not fit the trace",
			unknown, plural(unknown));
}

static bool run(struct request *request, struct error *err)
{
	CLEANUP(job_fini)
	struct job job = { .request = request,
			   .session = pmu_session(request),
			   .report.request = request,
			   .saved.fd = -1,
			   .chrome.fd = -1 };
	const char *input = args_value(&request->args, "input");
	struct capture *capture = &job.report.capture;
	struct flow *flow = &job.report.flow;

	if (!code_check_library(err) || !parse(&job, err) ||
	    !(input ? from_file(&job, input, err) : from_target(&job, err)))
		return false;
	if (job.saved.path) {
		trace_file_write(capture, &job.saved.text);
		if (!output_commit(&job.saved, err))
			return false;
	}
	if (!code_init(&job.code, capture->target, err) ||
	    !decoder_run(flow, capture, &job.code, &request->warnings, err))
		return false;
	if (job.limits.switches)
		flow_keep_first(flow, job.limits.switches);
	if (!call_tree_build(flow, capture, &job.code.functions,
			     &request->warnings, err))
		return false;
	warn(&job);
	return (!args_has(&request->args, "chrome") ||
		trace_chrome_write(flow, &job.chrome, err)) &&
	       trace_report_answer(&job.report, err);
}

static const struct choice sources[] = {
	{ "pt", SOURCE_PT },
	{ "step", SOURCE_STEP },
	{ 0 },
};

const struct command command_pmu_trace = {
	.name = "pmu_trace",
	.summary = "Show which coroutine ran, in order, and the calls that it "
		   "made.",
	.description =
		"It lets the program run under Intel PT. The source \"step\" needs no such\n"
		"hardware, but slows the program greatly. After `pmu_stat start --trace`, the\n"
		"default is to show the most recent part of that recording. That works on a core\n"
		"too.",
	.options =
		(const struct option[]){
			{ "source", NULL, "How to trace; pt by default.",
			  .choices = sources },
			PMU_OPTION_DURATION,
			{ "switches", "N",
			  "End after N switches, or after 10s." },
			{ "instructions", "N",
			  "End after N instructions; needs --source step." },
			{ "config", "TERMS",
			  "Intel PT terms: noretcomp=0,mtc,cyc,psb_period=3.",
			  0 },
			{ "save", "FILE", "Also keep the trace, for --input.",
			  0 },
			{ "input", "FILE", "Decode a trace that was saved.",
			  0 },
			{ "chrome", "FILE",
			  "Also write trace events, for Perfetto." },
			{ "limit", "N",
			  "Show the last N slices, or all with -1." },
			{ "depth", "N", "Show N levels of calls." },
			{ 0 },
		},
	.run = run,
};
