/* Profile files, for a command that has `writes_file` and --format. */
#pragma once

#include "commands/command.h"
#include "export/profile/profile.h"

enum format {
	FORMAT_OWN, /* the command's own format, which it writes itself */
	FORMAT_FOLDED,
	FORMAT_SVG,
	FORMAT_PPROF,
};

/*
 * Go by --format, or else by the extension of --output. If neither names a
 * format, OUT is unchanged.
 */
bool format_choose(const struct request *request, enum format *out,
		   struct error *err);

/*
 * Open --output for a profile; folded stacks may go to the screen instead. Call
 * this before any slow work. FILE must start as `{ .fd = -1 }`, and needs
 * output_fini.
 */
bool format_open(struct request *request, enum format format,
		 struct output *file, struct error *err);

/* Write PROFILE and commit FILE, whose `flushed` is then its size. */
bool format_write(const struct profile *profile, enum format format,
		  struct output *file, struct error *err);

/*
 * Answer that COUNT of NOUN were written to --output in the format NAME. The
 * JSON key for COUNT is the plural of NOUN.
 */
void format_summarize(struct request *request, const char *name,
		      const char *noun, uint64_t count, uint64_t bytes);

/* NULL for FORMAT_OWN. */
const char *format_name(enum format format);
