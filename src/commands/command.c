#include "commands/command.h"

#include "commands/help.h"
#include "output/json.h"

const struct command *const commands[] = {
	&command_count,
	&command_show,
	&command_backtrace,
	&command_apply,
	&command_break,
	&command_attach,
	&command_doctor,
	&command_top,
	&command_stalls,
	&command_info,
	&command_export,
	&command_memory,
	&command_instances,
	&command_refs,
	&command_pmu_stat,
	&command_pmu_record,
	&command_pmu_trace,
	&command_pmu_list,
	NULL,
};

const struct command *command_find(const char *name)
{
	for (const struct command *const *at = commands; *at; at++)
		if (string_is((*at)->name, name))
			return *at;
	return NULL;
}

bool request_limit_operands(const struct request *request, size_t most,
			    struct error *err)
{
	return request->args.words.count <= most ||
	       error_usage(err, "unexpected argument \"%s\"",
			   request->args.words.items[most].text);
}

bool request_attach(struct request *request, struct error *err)
{
	request->target = target_new(&request->warnings, err);
	if (!request->target)
		return false;
	request->target->stop_scope = request->stop_scope;
	if (!request->frontend->attach(request->target, err))
		return false;
	snapshot_cache_init(&request->cache, request->target,
			    request->frontend->known);
	return true;
}

bool request_snapshot(struct request *request, unsigned detail,
		      struct error *err)
{
	if (request->stop_scope == STOP_SCOPE_WAITS &&
	    !(detail & SNAPSHOT_WAITS))
		request->stop_scope = STOP_SCOPE_STACKS;
	if (!request_attach(request, err) ||
	    !snapshot_init(&request->snapshot, &request->cache, detail, err))
		return false;
	if (request->frontend->note_runtime)
		request->frontend->note_runtime(&request->snapshot.runtime);
	request->identities.snapshot = &request->snapshot;
	request->descriptors.target = request->target;
	request_print_warnings(request);
	return true;
}

void request_use_colours(const struct request *request)
{
	if (request_is_on_screen(request) && request->frontend->palette)
		style_use(request->frontend->palette());
}

static void keep_quiet(const struct request *request)
{
	if (request->frontend->keep_quiet)
		request->frontend->keep_quiet();
}

bool request_add_file(struct request *request, const struct output *file,
		      struct error *err)
{
	bool answer_on_stdout = output_is_standard(&request->output);

	if (!output_is_standard(file))
		return true;
	if (request->stdout_has_file || (answer_on_stdout && request->emitter))
		return error_usage(err,
				   "standard output cannot take both this data "
				   "and %s; name a file for one of them",
				   request->stdout_has_file
					   ? "the other data"
					   : "the JSON answer");
	request->stdout_has_file = true;
	request->output.is_aside = answer_on_stdout;
	keep_quiet(request);
	return true;
}

void request_answer_with_data(struct request *request)
{
	request->text_is_data = true;
	keep_quiet(request);
}

static void write_warnings(struct request *request, struct text *out)
{
	const struct warnings *warnings = &request->warnings;

	while (!request->emitter &&
	       request->warnings_printed < warnings->messages.count) {
		text_add(out, "warning: ");
		text_add_printable(
			out,
			warnings->messages.items[request->warnings_printed++]);
		text_add(out, "\n");
	}
}

void request_print_warnings(struct request *request)
{
	if (!request->text_is_data)
		write_warnings(request, request->text);
}

/* Print to standard error the warnings that are not in the answer. */
static bool print_warnings_aside(struct request *request, struct error *err)
{
	CLEANUP(output_fini)
	struct output aside = { .screen = &request->frontend->screen,
				.fd = -1,
				.is_aside = true };

	write_warnings(request, &aside.text);
	return output_flush(&aside, err);
}

static void close_answer(struct request *request)
{
	struct emitter *to = request->emitter;

	request_print_warnings(request);
	if (!to)
		return;
	limit_emit(&request->limits, to);
	emit_bool(to, "complete", !request->warnings.incomplete);
	emit_array(to, "warnings");
	array_each (warning, &request->warnings.messages)
		emit_string(to, NULL, *warning);
	emit_end(to);
	emit_end(to);
}

static bool answer(struct request *request, const struct command *command,
		   struct error *err)
{
	if (args_has(&request->args, "help")) {
		help_write(command, request->text);
		return output_commit(&request->output, err);
	}
	if (command->needs_debugger && !request->frontend->debugger)
		return error_usage(err, "it works only in GDB");
	if (request->args.rest && !command->trailer)
		return error_usage(err, "unexpected argument \"--\"");
	if (request->emitter) {
		keep_quiet(request);
		emit_object(request->emitter, NULL);
		emit_integer(request->emitter, "schema", SCHEMA_VERSION);
	}

	bool passed = command->run(request, err);

	if (!passed && err->kind != ERROR_CHECK && !request->answered)
		return false;
	close_answer(request);
	return output_commit(&request->output, err) &&
	       print_warnings_aside(request, err) && passed;
}

/* Add to ERR the command's name, and its usage or the warnings so far. */
static void explain_error(const struct request *request,
			  const struct command *command, struct error *err)
{
	AUTO_TEXT struct text message = { 0 };

	if (err->kind == ERROR_INTERRUPTED)
		return;

	/* Any other error may be only an effect of the lack of memory. */
	if (err->kind != ERROR_NO_MEMORY && no_memory_noted()) {
		error_prefix(
			err,
			"out of memory, which may be the cause of this error");
		err->kind = ERROR_NO_MEMORY;
	}
	text_printf(&message, "%s: ", command->name);
	text_add_printable(&message, err->text);
	if (err->kind == ERROR_USAGE && !request->target) {
		text_add(&message, "\n");
		help_write_usage(command, &message);
	}
	if (err->kind != ERROR_CHECK && !request->answered) {
		array_each (warning, &request->warnings.messages)
			text_add_between(&message, "\nwarning: ", *warning, "");
	}
	if (!message.failed)
		error_fill(err, err->kind, "%s", text_string(&message));
}

bool command_run(const struct frontend *frontend, const struct command *command,
		 const char *line, struct emitter *emitter, struct error *err)
{
	struct request request = {
		.frontend = frontend,
		.stop_scope = command->stop_scope,
		.output.fd = -1,
		.text = &request.output.text,
		.emitter = emitter,
	};
	struct palette outer_palette = style_use((struct palette){ 0 });
	bool outer_ran_out =
		no_memory_reset(false); /* st_apply nests commands */
	struct json json;
	bool ok = args_init(&request.args, line, command->options, err) &&
		  output_init(&request.output, &frontend->screen,
			      command->writes_file &&
					      command->writes_file(&request)
				      ? NULL
				      : args_value(&request.args, "output"),
			      err);

	json_init(&json, request.text);
	if (!emitter && args_has(&request.args, "json"))
		request.emitter = &json.emitter;
	ok = ok && answer(&request, command, err);
	if (!ok)
		explain_error(&request, command, err);

	style_use(outer_palette);
	no_memory_reset(outer_ran_out);
	map_fini(&request.user_frames, free);
	descriptors_fini(&request.descriptors);
	identities_fini(&request.identities);
	snapshot_fini(&request.snapshot);
	snapshot_cache_fini(&request.cache);
	target_free(request.target);
	output_fini(&request.output);
	warnings_fini(&request.warnings);
	args_fini(&request.args);
	return ok;
}
