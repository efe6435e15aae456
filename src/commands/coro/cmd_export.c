/* st_export: write the coroutines as a core or as a profile. */
#include "commands/coro/filter.h"
#include "commands/formats.h"
#include "export/core/core_export.h"
#include "export/profile/from_coroutines.h"

#include <fnmatch.h>

static bool choose_format(const struct request *request, enum format *out,
			  struct error *err)
{
	const char *path = args_value(&request->args, "output");

	*out = path && !string_is(path, "-") ? FORMAT_OWN : FORMAT_FOLDED;
	if (!format_choose(request, out, err))
		return false;
	if (*out != FORMAT_OWN)
		return true;
	if (!path)
		return error_usage(
			err,
			"a core cannot be shown on the screen; add --output FILE");
	if (args_has(&request->args, "format") ||
	    !fnmatch("@(*.core|core|core.*)", path_name(path), FNM_EXTMATCH))
		return true;
	return error_usage(
		err,
		"cannot tell the format from the name %s; add --format, or end "
		"the name in .core, .folded, .svg or .pprof",
		path);
}

/* Every format takes its coroutines from here. */
static bool choose_coroutines(struct request *request, struct selection *out,
			      struct error *err)
{
	CLEANUP(filter_fini) struct filter filter = { 0 };

	if (!filter_init(&filter, &request->args, err) ||
	    !request_snapshot(request, SNAPSHOT_STACKS | filter_detail(&filter),
			      err) ||
	    !filter_apply(&filter, request, out, err))
		return false;

	size_t matched = out->ids.count;

	out->ids.count = limit_cut(&request->limits, "coroutines", matched,
				   filter.limit);

	/* The file cannot record that it was cut, so warn. */
	if (out->ids.count < matched)
		warnings_add(&request->warnings,
			     "--limit keeps %zu of %zu coroutines",
			     out->ids.count, matched);
	return true;
}

static bool export_core(struct request *request, struct error *err)
{
	CLEANUP(output_fini) struct output file = { .fd = -1 };
	CLEANUP(selection_fini)
	struct selection chosen = { &request->snapshot, { 0 } };
	struct core_export result;

	request->stop_scope = STOP_SCOPE_MEMORY;
	if (!output_init_core(&file, &request->frontend->screen,
			      args_value(&request->args, "output"),
			      core_export_made, err) ||
	    !request_add_file(request, &file, err) ||
	    !choose_coroutines(request, &chosen, err) ||
	    !core_export_write(&chosen, file.fd, file.path, &result, err) ||
	    !output_commit(&file, err))
		return false;
	format_summarize(request, "core", "coroutine", result.coroutines,
			 result.bytes);
	if (request->emitter)
		emit_integer(request->emitter, "tid_base", result.tid_base);
	return true;
}

static void write_title(const struct target *target, struct text *out)
{
	const struct module *program = target_program(target);

	text_add(out, "Coroutines");
	if (program)
		text_printf(out, " of %s", path_name(program->path));
	if (target->pid)
		text_printf(out, " (process %d)", target->pid);
}

static bool export_stacks(struct request *request, enum format format,
			  struct error *err)
{
	CLEANUP(output_fini) struct output file = { .fd = -1 };
	CLEANUP(selection_fini)
	struct selection chosen = { &request->snapshot, { 0 } };
	CLEANUP(profile_fini) struct profile profile = { 0 };
	AUTO_TEXT struct text title = { 0 };

	if (!format_open(request, format, &file, err) ||
	    !choose_coroutines(request, &chosen, err) ||
	    !profile_from_coroutines(&chosen, &profile, err))
		return false;
	write_title(request->target, &title);
	profile.title = text_string(&title);
	if (!format_write(&profile, format, &file, err))
		return false;
	format_summarize(request, format_name(format), "coroutine",
			 chosen.ids.count, file.flushed);
	return true;
}

static bool run(struct request *request, struct error *err)
{
	enum format format;

	if (!request_limit_operands(request, 0, err) ||
	    !choose_format(request, &format, err))
		return false;
	return format == FORMAT_OWN ? export_core(request, err)
				    : export_stacks(request, format, err);
}

static bool writes_file(const struct request *request)
{
	(void)request;
	return true;
}

static const struct choice formats[] = {
	{ "core", FORMAT_OWN },
	{ "folded", FORMAT_FOLDED },
	{ "svg", FORMAT_SVG },
	{ "pprof", FORMAT_PPROF },
	{ 0 },
};

const struct command command_export = {
	.name = "st_export",
	.summary = "Write the coroutines to a file for other tools.",
	.description =
		"\"core\" is a core file in which every coroutine is a thread, so any debugger can\n"
		"read it without a plugin. A parked coroutine's LWP is 10000000 plus its id. On a\n"
		"live process it is a safe replacement for gcore, even under a sanitizer. \"svg\"\n"
		"is a flame graph of the stacks, \"pprof\" is for `go tool pprof`, and \"folded\" has\n"
		"one line for each stack. All but \"folded\" need --output.",
	.options =
		(const struct option[]){
			{ "format", NULL,
			  "By default, the extension of FILE decides.",
			  .choices = formats },
			FILTER_OPTIONS,
			FILTER_ORDER_OPTIONS,
			{ 0 },
		},
	.writes_file = writes_file,
	.run = run,
};
