#include "commands/formats.h"

#include <fnmatch.h>
#include <stdio.h>

static const struct {
	const char *name;
	void (*write)(const struct profile *profile, struct text *out);
	const char *files; /* a pattern for their names */
} formats[] = {
	[FORMAT_FOLDED] = { "folded", profile_write_folded, "*.folded" },
	[FORMAT_SVG] = { "svg", profile_write_svg, "*.svg" },
	[FORMAT_PPROF] = { "pprof", profile_write_pprof,
			   "*.@(pprof|pb)?(.gz)" },
};

const char *format_name(enum format format)
{
	return formats[format].name;
}

bool format_choose(const struct request *request, enum format *out,
		   struct error *err)
{
	const char *path = args_value(&request->args, "output");
	unsigned format = *out;

	for (unsigned i = FORMAT_FOLDED; path && i < COUNT_OF(formats); i++)
		if (!fnmatch(formats[i].files, path,
			     FNM_EXTMATCH | FNM_CASEFOLD))
			format = i;
	if (!args_choice(&request->args, "format", &format, err))
		return false;
	*out = format;
	return true;
}

bool format_open(struct request *request, enum format format,
		 struct output *file, struct error *err)
{
	const char *path = args_value(&request->args, "output");

	if (!path && format != FORMAT_FOLDED)
		return error_usage(
			err,
			"%s cannot be shown on the screen; add --output FILE, "
			"or --output - for a pipe",
			format_name(format));
	if (!path && request->emitter)
		return error_usage(
			err, "folded stacks are not JSON; add --output FILE");
	return (format == FORMAT_PPROF ? output_init_binary : output_init)(
		       file, &request->frontend->screen, path, err) &&
	       request_add_file(request, file, err);
}

bool format_write(const struct profile *profile, enum format format,
		  struct output *file, struct error *err)
{
	formats[format].write(profile, &file->text);
	return output_commit(file, err);
}

void format_summarize(struct request *request, const char *name,
		      const char *noun, uint64_t count, uint64_t bytes)
{
	const char *path = args_value(&request->args, "output");
	struct emitter *to = request->emitter;
	char key[32];

	if (to) {
		snprintf(key, sizeof(key), "%ss", noun);
		emit_string(to, "format", name);
		emit_string(to, "output", path);
		emit_integer(to, key, count);
		emit_integer(to, "bytes", bytes);
	} else if (!request->stdout_has_file) {
		text_printf(request->text, "Wrote %" PRIu64 " %s%s to ", count,
			    noun, plural(count));
		text_add_printable(request->text, path);
		text_printf(request->text, " (%s, %" PRIu64 " bytes).\n", name,
			    bytes);
	}
}
