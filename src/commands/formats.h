/* The files of a command that has `writes_file` and a --format option. */
#pragma once

#include "commands/command.h"
#include "export/profile/profile.h"

enum format {
	FORMAT_OWN, /* the command's first choice, which it writes itself */
	FORMAT_FOLDED,
	FORMAT_SVG,
	FORMAT_PPROF,
};

/* By --format, or else by the extension of --output. Else it leaves OUT. */
bool format_choose(const struct request *request, enum format *out,
		   struct error *err);

/*
 * Open --output for a profile, or the screen where that will do. Do so before
 * any long work. FILE starts as `{ .fd = -1 }`, and needs output_fini.
 */
bool format_open(struct request *request, enum format format,
		 struct output *file, struct error *err);

/* Write PROFILE and commit FILE, whose `flushed` is then its size. */
bool format_write(const struct profile *profile, enum format format,
		  struct output *file, struct error *err);

/* Answer that COUNT of NOUN went to --output. The JSON key is NOUN's plural. */
void format_summarize(struct request *request, const char *name,
		      const char *noun, uint64_t count, uint64_t bytes);

/* NULL for FORMAT_OWN. */
const char *format_name(enum format format);
