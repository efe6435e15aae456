/* st_apply: run a GDB command inside each chosen coroutine. */
#include "commands/coro/choose.h"
#include "commands/coro/coro_row.h"
#include "commands/coro/enter.h"
#include "commands/coro/filter.h"
#include "commands/list.h"
#include "coro/backtrace.h"

struct operand {
	const char *text;
	uint64_t number;    /* an id or an address; or 0, for a cid */
	struct error error; /* why it is no number */
};

struct job {
	struct request *request;
	const struct debugger *debugger;
	struct filter filter;
	ARRAY(struct operand) operands;
	struct selection chosen;
	size_t runs, failures;
	bool switch_ended; /* by the user's command */
};

/* The result of the user's command in one coroutine. */
struct result_row {
	size_t id;
	uint64_t address;
	struct text output; /* empty if GDB has printed it directly */
	const char *error;  /* NULL if it succeeded */
};

static void job_fini(struct job *job)
{
	filter_fini(&job->filter);
	array_fini(&job->operands);
	selection_fini(&job->chosen);
}

static bool parse(struct job *job, struct error *err)
{
	const struct args *args = &job->request->args;

	if (!args->rest || !*args->rest)
		return error_usage(
			err,
			"give a command after --, as in `st_apply all -- bt`");
	if (!filter_init(&job->filter, args, err))
		return false;
	if (!args->words.count && !job->filter.is_used)
		return error_usage(
			err,
			"name the coroutines, give a filter, or say `all`");
	array_each (word, &args->words) {
		struct operand operand = { .text = word->text };

		if (string_is(word->text, "all") && args->words.count == 1)
			break;
		if (!choose_parse(job->request->frontend, word->text,
				  &operand.number, &operand.error)) {
			*err = operand.error;
			operand.number = 0;
			if (!choose_may_be_cid(word->text, err))
				return false;
		}
		if (!array_add(&job->operands, operand))
			return error_no_memory(err);
	}
	return true;
}

static bool choose(struct job *job, struct error *err)
{
	struct snapshot *snapshot = &job->request->snapshot;

	if (!request_snapshot(job->request, SNAPSHOT_STACKS | SNAPSHOT_WAITS,
			      err))
		return false;
	array_each (operand, &job->operands) {
		*err = operand->error;

		const struct coro *coro =
			operand->number || err->kind
				? choose_named(job->request, operand->text,
					       operand->number, err)
				: choose_by_number(snapshot, 0, err);

		if (!coro)
			return false;
		if (!array_add(&job->chosen.ids, snapshot_id(snapshot, coro)))
			return error_no_memory(err);
	}
	return filter_apply(&job->filter, job->request, &job->chosen, err);
}

/* The command's output goes into CAPTURE, unless that is NULL. */
static bool run_inside(struct job *job, struct coro *coro, struct text *capture,
		       struct error *err)
{
	struct request *request = job->request;
	size_t level;

	if (!job->debugger->leave(err) ||
	    !backtrace_take(&request->snapshot, coro, err))
		return false;
	if (!coro->stack->depth)
		return error_set(err, "it has no frames");
	if (!enter_coroutine(request, coro, &level, err))
		return false;
	enter_bind_handler(request, coro);

	bool ok = job->debugger->execute(request->args.rest, capture, err);

	job->switch_ended = job->debugger->switched() != coro->address;
	return ok;
}

static void write_row(struct result_row *row, struct text *out)
{
	if (row->output.length)
		text_add_printable_lines(out, row->output.data);
	if (row->error)
		text_add_between(out, "", row->error, "\n");
}

static void emit_row(const struct result_row *row, struct emitter *to)
{
	emit_object(to, NULL);
	emit_integer(to, "id", row->id);
	emit_address(to, "coroutine", row->address);
	emit_string(to, "output", text_string(&row->output));
	emit_string(to, "error", row->error);
	emit_end(to);
}

static bool apply(void *context, size_t index, struct error *err)
{
	struct job *job = context;
	struct request *request = job->request;
	size_t id = job->chosen.ids.items[index];
	struct coro *coro = &request->snapshot.coros.items[id - 1];
	struct result_row row = { .id = id, .address = coro->address };
	bool direct = request_is_on_screen(request);

	/* GDB may print directly, so the heading must be shown first. */
	if (!request->emitter) {
		text_add(request->text, "\n");
		coro_row_mention(request, coro, request->text);
		text_add(request->text, ":\n");
	}
	if (direct && !output_flush(&request->output, err))
		return false;

	bool failed = !run_inside(job, coro, direct ? NULL : &row.output, err);

	row.error = failed ? err->text : NULL;
	job->runs++;
	job->failures += failed;
	if (request->emitter)
		emit_row(&row, request->emitter);
	else
		write_row(&row, request->text);
	text_fini(&row.output);
	if (failed &&
	    (err->kind == ERROR_INTERRUPTED || err->kind == ERROR_NO_MEMORY))
		return false;
	return !job->switch_ended ||
	       error_set(err,
			 "`%s` has left the coroutine or run the "
			 "program, so it was not applied to the rest",
			 request->args.rest);
}

/* Go back into the coroutine that the user was in, and to the same frame. */
static void restore(struct job *job, uint64_t address, size_t level)
{
	struct snapshot *snapshot = &job->request->snapshot;
	struct coro *coro =
		address ? choose_by_number(snapshot, address, IGNORE_ERROR)
			: NULL;
	size_t first;

	if (!job->debugger->leave(IGNORE_ERROR) || !coro ||
	    !backtrace_take(snapshot, coro, IGNORE_ERROR) ||
	    !enter_coroutine(job->request, coro, &first, IGNORE_ERROR))
		return;
	enter_bind_handler(job->request, coro);
	job->debugger->select_frame(level, IGNORE_ERROR);
}

static bool run(struct request *request, struct error *err)
{
	CLEANUP(job_fini)
	struct job job = { .request = request,
			   .debugger = request->frontend->debugger };
	size_t level = 0;

	request_use_colours(request);
	if (!parse(&job, err) || !choose(&job, err) ||
	    !job.debugger->read_frame(&level, err))
		return false;

	uint64_t was_in = job.debugger->switched();
	struct list list = {
		"results",	  "coroutine", job.chosen.ids.count,
		job.filter.limit, apply,       &job
	};
	bool ok = list_show(request, &list, err);

	if (!job.switch_ended)
		restore(&job, was_in, level);
	if (!ok)
		return false;
	if (!request->emitter && !list.count)
		text_add(request->text, "No coroutine matches.\n");
	return !job.failures || job.failures < job.runs ||
	       error_as(err, ERROR_CHECK,
			"the command failed in every coroutine");
}

const struct command command_apply = {
	.name = "st_apply",
	.operands = "all|COROUTINE...",
	.trailer = "GDB-COMMAND",
	.summary = "Run a GDB command inside each chosen coroutine.",
	.description =
		"The command starts in the coroutine's innermost frame, as after st_bt. Use\n"
		"`frame function NAME` or `frame apply` to reach other frames. If it fails in one\n"
		"coroutine, the error is printed and the others still run. Afterwards the thread\n"
		"and frame that were selected before are selected again.",
	.options = (const struct option[]){ FILTER_OPTIONS,
					    FILTER_ORDER_OPTIONS,
					    { 0 } },
	.keywords = (const char *const[]){ "all", NULL },
	.takes_coroutine = true,
	.needs_debugger = true,
	.run = run,
};
