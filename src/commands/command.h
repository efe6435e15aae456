/*
 * The table of commands, and the one way to run them. The table also feeds
 * GDB's help, completion and the reference in the manual.
 */
#pragma once

#include "commands/args.h"
#include "commands/frontend.h"
#include "coro/snapshot.h"
#include "inferior/live/descriptors.h"
#include "output/emit.h"
#include "output/limit.h"
#include "output/output.h"
#include "srs/srs.h"

enum {
	SCHEMA_VERSION = 1 /* of the JSON answers */
};

/* One run of one command. */
struct request {
	const struct frontend *frontend;
	struct args args;
	struct warnings warnings;
	struct limits limits;
	struct output output;
	struct text *text;	    /* short for &output.text */
	struct emitter *emitter;    /* NULL for a text answer */
	enum stop_scope stop_scope; /* set it before attaching */

	/* request_snapshot fills in these five. */
	struct target *target;
	struct snapshot_cache cache;
	struct snapshot snapshot;
	struct identities identities;
	struct descriptors descriptors;

	struct map user_frames; /* a cache for coro_row.c, by stack */
	size_t warnings_printed;
	bool answered;	      /* show the answer even if the command fails */
	bool text_is_data;    /* see request_answer_with_data */
	bool stdout_has_file; /* see request_add_file */
};

struct command {
	const char *name;
	const char *operands; /* as the usage line shows them */
	const char *trailer;  /* what it takes after --, or NULL */
	const char *summary;  /* one sentence */
	const char *description;
	const struct option *options;
	const char *const *keywords; /* for completion; may be NULL */
	bool takes_coroutine, needs_debugger;
	enum stop_scope stop_scope;

	/* Whether it writes --output itself, with its answer on the screen. */
	bool (*writes_file)(const struct request *request);

	/* After an error of kind ERROR_CHECK, the answer is still shown. */
	bool (*run)(struct request *request, struct error *err);
};

extern const struct command command_count, command_show, command_backtrace,
	command_apply, command_doctor, command_info, command_export,
	command_instances, command_refs, command_pmu_stat, command_pmu_record,
	command_pmu_trace, command_pmu_list, command_top, command_stalls,
	command_memory, command_break, command_attach;

/* Ends with NULL. */
extern const struct command *const commands[];

const struct command *command_find(const char *name);

/*
 * Run COMMAND with the arguments in LINE. With an EMITTER the answer goes
 * there; otherwise it is text or JSON, as LINE asks.
 */
bool command_run(const struct frontend *frontend, const struct command *command,
		 const char *line, struct emitter *emitter, struct error *err);

bool request_attach(struct request *request, struct error *err);

/* Attach, and take the request's snapshot. */
bool request_snapshot(struct request *request, unsigned detail,
		      struct error *err);

/* Whether the answer is text, and goes to the screen and not to a file. */
static inline bool request_is_on_screen(const struct request *request)
{
	return !request->emitter && output_is_screen(&request->output);
}

/* The width of the terminal that a text answer goes to, or else 0. */
static inline unsigned request_width(const struct request *request)
{
	return request_is_on_screen(request) && request->frontend->width
		       ? request->frontend->width()
		       : 0;
}

/* Use colours from now on, if the answer is text for a terminal. */
void request_use_colours(const struct request *request);

/* Add new warnings to a text answer now, instead of at its end. */
void request_print_warnings(struct request *request);

/*
 * Call this for each FILE that the command writes besides its answer. If FILE
 * is standard output, a text answer moves to standard error.
 */
bool request_add_file(struct request *request, const struct output *file,
		      struct error *err);

/* Programs will parse the text answer, so send warnings to standard error. */
void request_answer_with_data(struct request *request);

/* Fail if the command line has more than MOST operands. */
bool request_limit_operands(const struct request *request, size_t most,
			    struct error *err);
