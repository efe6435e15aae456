/* st_apply. */
#include "commands/coro/choose.h"
#include "commands/coro/describe.h"
#include "commands/coro/enter.h"
#include "commands/coro/filter.h"
#include "coro/backtrace.h"

struct job {
	struct request *request;
	const struct debugger *debugger;
	struct filter filter;
	ARRAY(uint64_t) numbers; /* as they were named */
	struct selection chosen;
	size_t matched, failures;
	bool moved; /* the command has ended the switch */
};

static void job_fini(struct job *job)
{
	filter_fini(&job->filter);
	array_fini(&job->numbers);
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
		uint64_t number;

		if (string_is(word->text, "all") && args->words.count == 1)
			break;
		if (!choose_parse(job->request->frontend, word->text, &number,
				  err))
			return false;
		if (!array_add(&job->numbers, number))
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
	array_each (number, &job->numbers) {
		const struct coro *coro =
			choose_by_number(snapshot, *number, err);

		if (!coro)
			return false;
		if (!array_add(&job->chosen.ids, snapshot_id(snapshot, coro)))
			return error_no_memory(err);
	}
	if (!filter_apply(&job->filter, job->request, &job->chosen, err))
		return false;
	job->matched =
		filter_cut(&job->filter, job->request, "results", &job->chosen);
	return true;
}

/* What it prints goes into CAPTURE, unless that is NULL. */
static bool run_inside(struct job *job, struct coro *coro, struct text *capture,
		       struct error *err)
{
	struct request *request = job->request;
	uint64_t handler;
	size_t level;

	if (!job->debugger->leave(err) ||
	    !backtrace_take(&request->snapshot, coro, err))
		return false;
	if (!coro->stack->depth)
		return error_set(err, "it has no frames");
	if (!enter_coroutine(request, coro, &level, err))
		return false;
	enter_bind_handler(request, coro, &handler);

	bool ok = job->debugger->execute(request->args.rest, capture, err);

	job->moved = job->debugger->switched() != coro->address;
	return ok;
}

static void show_result(struct request *request, const struct coro *coro,
			struct text *said, const char *problem)
{
	struct emitter *to = request->emitter;

	if (to) {
		emit_object(to, NULL);
		emit(to, "id", EMIT_INTEGER,
		     snapshot_id(&request->snapshot, coro));
		emit(to, "coroutine", EMIT_ADDRESS, coro->address);
		emit_string(to, "output", text_string(said));
		emit_string(to, "error", problem);
		emit_end(to);
		return;
	}
	if (said->length)
		text_add_printable_lines(request->text, said->data);
	if (problem) {
		text_add_printable(request->text, problem);
		text_add(request->text, "\n");
	}
}

static bool apply(struct job *job, struct coro *coro, struct error *err)
{
	struct request *request = job->request;
	bool direct = !request->emitter && output_is_screen(&request->output);
	AUTO_TEXT struct text said = { 0 };

	if (!request->emitter) {
		text_add(request->text, "\n");
		describe_briefly(request, coro, request->text);
		text_add(request->text, ":\n");
	}
	if (direct && !output_flush(&request->output, err))
		return false;

	bool ok = run_inside(job, coro, direct ? NULL : &said, err);

	if (!ok && err->kind == ERROR_INTERRUPTED)
		return false;
	if (said.failed)
		return error_no_memory(err);
	job->failures += !ok;
	show_result(request, coro, &said, ok ? NULL : err->text);
	if (job->moved)
		return error_set(err,
				 "`%s` has left the coroutine or run the "
				 "program, so it was not applied to the rest",
				 request->args.rest);
	return output_flow(&request->output, err);
}

/* Go back into the coroutine that the user was in, and to the same frame. */
static void restore(struct job *job, uint64_t address, size_t level)
{
	struct snapshot *snapshot = &job->request->snapshot;
	struct error ignored;
	struct coro *coro =
		address ? choose_by_number(snapshot, address, &ignored) : NULL;
	uint64_t handler;
	size_t first;

	if (!job->debugger->leave(&ignored) || !coro ||
	    !backtrace_take(snapshot, coro, &ignored) ||
	    !enter_coroutine(job->request, coro, &first, &ignored))
		return;
	enter_bind_handler(job->request, coro, &handler);
	job->debugger->select_frame(level, &ignored);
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
	bool ok = true;

	if (request->emitter)
		emit_array(request->emitter, "results");
	for (size_t i = 0; ok && i < job.chosen.ids.count; i++)
		ok = apply(&job,
			   &request->snapshot.coros
				    .items[job.chosen.ids.items[i] - 1],
			   err);
	if (!job.moved)
		restore(&job, was_in, level);
	if (!ok)
		return false;
	if (request->emitter)
		emit_end(request->emitter);
	else if (!job.matched)
		text_add(request->text, "No coroutine matches.\n");
	else
		limit_write(job.chosen.ids.count, job.matched, "coroutine",
			    request->text);
	return !job.failures || job.failures < job.chosen.ids.count ||
	       error_as(err, ERROR_CHECK,
			"the command failed in every coroutine");
}

const struct command command_apply = {
	.name = "st_apply",
	.operands = "all|COROUTINE...",
	.trailer = "GDB-COMMAND",
	.summary = "Run a GDB command inside each chosen coroutine.",
	.description = "The innermost frame is selected, as after st_bt; "
		       "`frame function NAME` and\n"
		       "`frame apply` reach the others. An error in one "
		       "coroutine is printed, and the\n"
		       "rest go on. Afterwards the selection is as it was.",
	.options = (const struct option[]){ FILTER_OPTIONS, { 0 } },
	.keywords = (const char *const[]){ "all", NULL },
	.takes_coroutine = true,
	.needs_debugger = true,
	.run = run,
};
