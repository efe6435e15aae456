/* st_doctor: run the checks, and show the incident and the findings. */
#include "base/errno_name.h"
#include "commands/coro/coro_row.h"
#include "commands/coro/filter.h"
#include "commands/coro/frames.h"
#include "commands/coro/groups.h"
#include "commands/gate.h"
#include "diagnose/checks.h"
#include "diagnose/user_frame.h"
#include "output/style.h"

enum {
	/* Above this, --high-water costs several times all other checks. */
	HIGH_WATER_DEFAULT_MAX = 4096,
	SHOWN_PER_KIND_MAX = 5,
	INCIDENT_FRAMES = 12,
};

/* The whole answer, except for the groups that --group adds. */
struct doctor_row {
	struct incident *incident;
	struct text cause; /* a few sentences that say what happened */
	const char *signal, *first_signal;
	const struct findings *findings;
	size_t errors, warnings, coroutines;
	bool was_stopped;	/* by a signal or a freezer */
	bool high_water;	/* past stack depths were checked */
	bool offers_high_water; /* they were not, but could be */
};

static void doctor_row_fini(struct doctor_row *row)
{
	text_fini(&row->cause);
}

static void describe(void *request, const struct coro *coro, struct text *out)
{
	coro_row_mention(request, coro, out);
}

static void write_fault(const struct target *target,
			const struct incident *incident, struct text *out)
{
	struct user_frame where = incident->where;

	text_add(out, "The program crashed with ");
	incident_write_signal(target, incident->first_signal, out);
	if (incident->has_address) {
		text_add(out, " at address ");
		style_add_address(out, incident->address);
	}
	if (where.site) {
		text_add(out, " in ");
		frames_write_place(where.site, where.place, out);
	}
	if (incident->in_handler) {
		text_add(out, "; its handler then ended in ");
		incident_write_signal(target, incident->signal, out);
	}
	text_add(out, ".");
	if (incident->asserted || incident->under_handler)
		text_printf(out, " %s%s.",
			    incident->asserted ? "An assertion failed"
					       : "The crash happened",
			    incident->under_handler ? " under a signal handler"
						    : "");
	if (incident->handler_called_runtime)
		text_printf(
			out,
			" The handler called State Threads%s, which is not safe.",
			incident->running &&
					incident->running->kind == CORO_IDLE
				? " in the idle coroutine"
				: "");
	if (incident->unmapped)
		text_add(
			out,
			" The running coroutine's own stack is no longer mapped.");
}

static void write_cause(const struct target *target,
			const struct incident *incident, struct text *out)
{
	if (incident->cause == CAUSE_FAULT) {
		write_fault(target, incident, out);
	} else if (incident->cause == CAUSE_REQUESTED) {
		text_add(out, "The program ended itself with ");
		incident_write_signal(target, incident->signal, out);
		text_add(out, ", because a signal asked it to. The coroutine "
			      "that did so is not at fault.");
	} else if (incident->cause == CAUSE_SENT) {
		text_add(out, "The program got ");
		incident_write_signal(target, incident->signal, out);
		if (incident->sender)
			text_printf(out, " from process %d", incident->sender);
		text_add(out, "; it did not crash.");
	} else {
		text_add(out, "The program was stopped by a debugger or "
			      "another tool; it did "
			      "not crash.");
	}
}

static void write_indented(char *lines, struct text *out)
{
	for (char *line; (line = strsep(&lines, "\n"));)
		if (*line || lines)
			text_printf(out, "%s%s\n", *line ? "    " : "", line);
}

static void write_incident(struct request *request,
			   const struct doctor_row *row, struct text *out)
{
	struct incident *incident = row->incident;
	AUTO_TEXT struct text report = { 0 };

	text_printf(out, "%s\n", text_string(&row->cause));
	if (incident->running && incident->running->kind == CORO_IDLE &&
	    incident->cause != CAUSE_FAULT) {
		text_add(out, row->was_stopped
				      ? ""
				      : "It was idle, waiting for events.\n");
	} else if (incident->running) {
		text_add(out, "On the CPU: ");
		coro_row_mention(request, incident->running, out);
		text_add(out, "\n");
	} else if (incident->unmapped) {
		text_add(out, "On the CPU: coroutine at ");
		style_add_address(out, incident->unmapped);
		text_add(out, "\n");
	} else if (incident->thread) {
		text_printf(out, "Thread %d was in no coroutine.\n",
			    incident->thread->tid);
	}
	if (incident->cause == CAUSE_FAULT)
		frames_write(incident->stack, INCIDENT_FRAMES, "    ", out);
	if (incident->report.length) {
		text_add(out, "\nAddressSanitizer's report:\n");
		text_add_printable_lines(&report, incident->report.data);
		write_indented(report.data, out);
	}
}

static void write_finding(struct finding *finding, struct text *out)
{
	size_t culprits = finding->culprits.count;
	size_t affected = finding->affected.count;

	text_add(out, "\n");
	style_add(out,
		  finding->severity == SEVERITY_ERROR ? STYLE_ALERT
						      : STYLE_TITLE,
		  finding_severity_name(finding->severity));
	text_printf(out, " [%s] %s.\n", finding_kind_name(finding->kind),
		    text_string(&finding->message));
	write_indented(finding->evidence.data, out);
	if (culprits > finding->described && finding->described)
		text_printf(out, "    and %zu more\n",
			    culprits - finding->described);
	if (affected)
		text_printf(out, "    %zu other%s affected\n", affected,
			    affected == 1 ? " is" : "s are");
	text_printf(out, "    Next: %s\n", text_string(&finding->next));
}

static void write_findings(const struct findings *findings, struct text *out)
{
	size_t of_kind[FINDING_KINDS] = { 0 };

	array_each (item, &findings->list) {
		struct finding *finding = *item;

		if (of_kind[finding->kind]++ < SHOWN_PER_KIND_MAX)
			write_finding(finding, out);
	}
	text_add(out, "\n");
	for (enum finding_kind kind = 0; kind < COUNT_OF(of_kind); kind++)
		if (of_kind[kind] > SHOWN_PER_KIND_MAX)
			text_printf(out,
				    "%zu more %s findings are in --json.\n",
				    of_kind[kind] - SHOWN_PER_KIND_MAX,
				    finding_kind_name(kind));
}

static void write_row(struct request *request, const struct doctor_row *row,
		      struct text *out)
{
	write_incident(request, row, out);
	write_findings(row->findings, out);
	text_printf(
		out, "%zu error%s and %zu warning%s among %zu coroutines%s.\n",
		row->errors, plural(row->errors), row->warnings,
		plural(row->warnings), row->coroutines,
		row->offers_high_water
			? "; --high-water also checks how deep their stacks have been"
			: "");
}

static void emit_incident(const struct doctor_row *row, struct emitter *to)
{
	static const char *const causes[] = {
		[CAUSE_NONE] = "stopped",
		[CAUSE_FAULT] = "crashed",
		[CAUSE_SENT] = "signalled",
		[CAUSE_REQUESTED] = "requested",
	};
	const struct incident *incident = row->incident;

	emit_object(to, "incident");
	emit_string(to, "cause", causes[incident->cause]);
	emit_string(to, "message", text_string(&row->cause));
	emit_known_integer(to, "tid",
			   incident->thread ? incident->thread->tid : 0);
	emit_known_address(to, "coroutine",
			   incident->running ? incident->running->address
					     : incident->unmapped);
	emit_string(to, "signal", row->signal);
	emit_string(to, "first_signal", row->first_signal);
	emit_known_integer(to, "sender", incident->sender);
	emit_address_if(to, "fault_address", incident->has_address,
			incident->address);
	emit_string(to, "abort_message", incident->words.message.data);
	emit_string(to, "exception", incident->words.exception.data);
	emit_string(to, "errno", errno_name(incident->words.error));
	emit_string(to, "sanitizer_report", incident->report.data);
	frames_emit(incident->stack ?: &(struct stack){ 0 }, 0, to);
	emit_end(to);
}

static void emit_addresses(const char *key, const address_list *addresses,
			   struct emitter *to)
{
	emit_array(to, key);
	array_each (address, addresses)
		emit_address(to, NULL, *address);
	emit_end(to);
}

static void emit_findings(const struct findings *findings, struct emitter *to)
{
	emit_array(to, "findings");
	array_each (item, &findings->list) {
		struct finding *finding = *item;

		emit_object(to, NULL);
		emit_string(to, "kind", finding_kind_name(finding->kind));
		emit_string(to, "severity",
			    finding_severity_name(finding->severity));
		emit_string(to, "message", text_string(&finding->message));
		emit_array(to, "evidence");
		for (char *rest = finding->evidence.data; rest;)
			emit_string(to, NULL, strsep(&rest, "\n"));
		emit_end(to);
		emit_string(to, "next", text_string(&finding->next));
		emit_addresses("coroutines", &finding->culprits, to);
		emit_addresses("affected", &finding->affected, to);
		emit_end(to);
	}
	emit_end(to);
}

/* WITH_TOTAL is false if the groups follow, since they have the same key. */
static void emit_row(const struct doctor_row *row, bool with_total,
		     struct emitter *to)
{
	if (with_total)
		emit_integer(to, "total", row->coroutines);
	emit_bool(to, "high_water", row->high_water);
	emit_findings(row->findings, to);
	emit_incident(row, to);
}

/* A remote target does not tell which pages of a stack have been written. */
static bool can_see_depths(const struct request *request)
{
	return request->target->memory->each_written;
}

static bool wants_high_water(struct request *request)
{
	bool asked = args_has(&request->args, "high-water");

	if (asked && !can_see_depths(request))
		warnings_add_damage(
			&request->warnings,
			"past stack depths cannot be seen in a remote target");
	return can_see_depths(request) &&
	       (asked ||
		request->snapshot.coros.count <= HIGH_WATER_DEFAULT_MAX);
}

static void doctor_row_init(struct doctor_row *row,
			    const struct request *request,
			    struct checks *checks)
{
	const struct target *target = request->target;
	struct incident *incident = &checks->incident;

	*row = (struct doctor_row){
		.incident = incident,
		.signal = incident_signal_name(target, incident->signal),
		.first_signal =
			incident_signal_name(target, incident->first_signal),
		.findings = &checks->findings,
		.coroutines = request->snapshot.coros.count,
		.was_stopped = checks->was_stopped,
		.high_water = checks->high_water,
		.offers_high_water =
			!checks->high_water && can_see_depths(request),
	};
	if (checks->was_stopped && incident->cause == CAUSE_NONE)
		text_add(
			&row->cause,
			"The program had been stopped or frozen before we came; it did not crash.");
	else
		write_cause(target, incident, &row->cause);
	array_each (item, &checks->findings.list) {
		const struct finding *finding = *item;

		row->errors += finding->severity == SEVERITY_ERROR;
		row->warnings += finding->severity == SEVERITY_WARNING;
	}
}

/* The groups take the lines that are left, and the verdict comes last. */
static bool write_one_screen(struct request *request,
			     const struct doctor_row *row, struct error *err)
{
	enum { SCREEN_LINES = 23, GROUP_EXTRA_LINES = 3, GROUPS_MIN = 5 };
	CLEANUP(selection_fini) struct selection all = { 0 };
	AUTO_TEXT struct text verdict = { 0 };
	size_t lines = GROUP_EXTRA_LINES;

	write_row(request, row, &verdict);
	for (const char *at = text_string(&verdict); *at;
	     at = strchrnul(at, '\n') + 1)
		lines += 1 + strcspn(at, "\n") / request_width(request);
	if (!filter_apply(&(struct filter){ 0 }, request, &all, err) ||
	    !groups_write_table(request, &all,
				MAX(SCREEN_LINES, lines + GROUPS_MIN) - lines,
				err))
		return false;
	text_printf(request->text, "\n%s", text_string(&verdict));
	return true;
}

static bool show_row(struct request *request, const struct doctor_row *row,
		     struct error *err)
{
	CLEANUP(selection_fini) struct selection all = { 0 };
	bool with_groups = args_has(&request->args, "group");

	if (with_groups && request_width(request))
		return write_one_screen(request, row, err);
	if (request->emitter) {
		emit_row(row, !with_groups, request->emitter);
	} else {
		write_row(request, row, request->text);
		text_add(request->text, with_groups ? "\n" : "");
	}
	return !with_groups ||
	       (filter_apply(&(struct filter){ 0 }, request, &all, err) &&
		groups_answer(request, &all, GROUP_BY_STACK, UINT64_MAX, err));
}

static bool run(struct request *request, struct error *err)
{
	CLEANUP(checks_fini)
	struct checks checks = { .snapshot = &request->snapshot,
				 .descriptors = &request->descriptors,
				 .identities = &request->identities,
				 .describe = describe,
				 .context = request };
	CLEANUP(doctor_row_fini) struct doctor_row row = { 0 };
	unsigned fail_on = 0;

	checks.deep = args_has(&request->args, "deep");
	if (checks.deep)
		request->stop_scope = STOP_SCOPE_MEMORY;
	request_use_colours(request);
	if (!request_limit_operands(request, 0, err) ||
	    !args_choice(&request->args, "fail-on", &fail_on, err) ||
	    !request_snapshot(request, SNAPSHOT_STACKS | SNAPSHOT_WAITS, err))
		return false;
	checks.high_water = wants_high_water(request);
	if (!checks_run(&checks, err))
		return false;
	doctor_row_init(&row, request, &checks);
	if (!show_row(request, &row, err))
		return false;

	size_t failing =
		row.errors + (fail_on == SEVERITY_WARNING ? row.warnings : 0);

	if (!args_has(&request->args, "fail-on"))
		return true;
	if (!failing)
		return gate_pass(request, "fail-on", err);
	return error_as(err, ERROR_CHECK,
			"%zu finding%s at or above --fail-on %s", failing,
			failing == 1 ? " is" : "s are",
			finding_severity_name(fail_on));
}

static const struct choice severities[] = {
	{ "error", SEVERITY_ERROR },
	{ "warning", SEVERITY_WARNING },
	{ 0 },
};

const struct command command_doctor = {
	.name = "st_doctor",
	.summary = "Say what happened, and what is wrong.",
	.description =
		"The answer starts with the signal, if any, and the coroutine that was running.\n"
		"Findings follow, worst first, each with its evidence and the command to type\n"
		"next. An error is a proven fault, such as a deadlock or a stack overflow. A\n"
		"warning may be intended behaviour.",
	.options =
		(const struct option[]){
			{ "fail-on", NULL,
			  "Answer, and then fail on a finding this bad or worse.",
			  .choices = severities },
			{ "group", NULL,
			  "Add the answer of `show_coroutines --group`." },
			{ "deep", NULL,
			  "Add the checks that read the heap; the stop is longer." },
			{ "high-water", NULL,
			  "Check past stack depths even above 4,096 coroutines." },
			{ 0 },
		},
	.run = run,
};
