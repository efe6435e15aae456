/* st_break: a breakpoint that stops only one coroutine. */
#include "commands/coro/choose.h"
#include "coro/functions.h"

static struct coro *choose(struct request *request, const char *named,
			   struct error *err)
{
	struct error no_number = { 0 };
	uint64_t number = 0;

	if (!choose_parse(request->frontend, named, &number, &no_number) &&
	    !choose_may_be_cid(named, &no_number)) {
		*err = no_number;
		return NULL;
	}
	if (!request_snapshot(request, 0, err))
		return NULL;
	if (!no_number.kind)
		return number ? choose_named(request, named, number, err)
			      : choose_by_number(&request->snapshot, 0, err);
	*err = no_number;
	return choose_named(request, named, 0, err);
}

/* What follows the location in a `break` command. */
static bool write_restriction(struct request *request, const struct coro *coro,
			      struct text *out, struct error *err)
{
	const struct runtime *runtime = &request->snapshot.runtime;
	const struct scheduler *scheduler =
		snapshot_scheduler(&request->snapshot, coro);
	struct coro_stack stack;

	if (request->target->is_served || coro->kind == CORO_MAIN) {
		int number =
			scheduler->thread
				? request->frontend->debugger->thread_number(
					  request->target, coro->address,
					  scheduler->thread->tid, err)
				: error_set(err, "its OS thread was not found");

		text_printf(out, "thread %d", number);
		if (!number || request->target->is_served)
			return number;
		text_printf(out,
			    " if *(void **) %#" PRIx64 " == (void *) %#" PRIx64,
			    scheduler_current_at(runtime, scheduler),
			    coro->address);
		return scheduler_current_at(runtime, scheduler) ||
		       error_set(
			       err,
			       "the main coroutine cannot be told apart without symbols");
	}
	if (!coro_read_stack(runtime, coro, &stack))
		return error_set(err, "its stack record is damaged");
	text_printf(out,
		    "if (unsigned long) $sp - %#" PRIx64 "ul < %#" PRIx64 "ul",
		    stack.bounds.low, stack.bounds.high - stack.bounds.low);
	return true;
}

/* Give the new breakpoint's NUMBER. What GDB says goes to SAID. */
static bool add_breakpoint(const struct debugger *debugger,
			   const struct text *command, struct text *said,
			   uint64_t *number, struct error *err)
{
	uint64_t before = 0;

	debugger->evaluate("$bpnum", &before, IGNORE_ERROR);
	if (command->failed)
		return error_no_memory(err);
	if (!debugger->execute(command->data, said, err))
		return false;
	return (debugger->evaluate("$bpnum", number, IGNORE_ERROR) &&
		*number != before) ||
	       error_set(err, "GDB does not know that location");
}

/* Another coroutine will get its stack, so the breakpoint must end with it. */
static bool end_at_exit(const struct debugger *debugger,
			const char *restriction, uint64_t breakpoint,
			uint64_t *number)
{
	AUTO_TEXT struct text command = { 0 };
	AUTO_TEXT struct text said = { 0 };

	text_printf(&command, "with breakpoint pending off -- tbreak %s %s",
		    coro_functions[FUNCTION_EXIT], restriction);
	if (!add_breakpoint(debugger, &command, &said, number, IGNORE_ERROR))
		return false;
	text_clear(&command);
	text_printf(&command,
		    "commands %" PRIu64
		    "\necho The coroutine is exiting, so breakpoint %" PRIu64
		    " is deleted.\\n\ndelete %" PRIu64
		    "\nend\nset $bpnum = %#" PRIx64 "\n",
		    *number, breakpoint, breakpoint, breakpoint);
	return debugger->source(&command, IGNORE_ERROR);
}

static bool run(struct request *request, struct error *err)
{
	const struct debugger *debugger = request->frontend->debugger;
	const struct word *words = request->args.words.items;
	size_t count = request->args.words.count;
	AUTO_TEXT struct text restriction = { 0 };
	AUTO_TEXT struct text command = { 0 };
	AUTO_TEXT struct text said = { 0 };
	uint64_t breakpoint;
	uint64_t at_exit = 0;

	if (count < 2)
		return error_usage(err, "give a location and a coroutine");

	const struct coro *coro = choose(request, words[count - 1].text, err);

	if (!coro)
		return false;
	if (request->target->kind == TARGET_CORE)
		return error_set(err, "a core cannot run");
	if (!write_restriction(request, coro, &restriction, err))
		return false;
	text_add(&command, "with breakpoint pending off -- break");
	for (size_t i = 0; i + 1 < count; i++)
		text_printf(&command, " %.*s", (int)words[i].raw_size,
			    words[i].raw);
	text_printf(&command, " %s", text_string(&restriction));
	if (!add_breakpoint(debugger, &command, &said, &breakpoint, err))
		return false;
	if (coro->kind == CORO_USER &&
	    !end_at_exit(debugger, text_string(&restriction), breakpoint,
			 &at_exit))
		warnings_add(
			&request->warnings,
			"its exit cannot be seen, so a later coroutine on its stack would stop there too");
	if (request->emitter) {
		emit_address(request->emitter, "coroutine", coro->address);
		emit_integer(request->emitter, "breakpoint", breakpoint);
		emit_known_integer(request->emitter, "exit_breakpoint",
				   at_exit);
		return true;
	}
	if (said.length)
		text_add_printable_lines(request->text, said.data);
	text_printf(request->text,
		    "It stops only coroutine %zu (%#" PRIx64 ").",
		    snapshot_id(&request->snapshot, coro), coro->address);
	if (at_exit)
		text_printf(request->text,
			    " Breakpoint %" PRIu64 " deletes it if that exits.",
			    at_exit);
	text_add(request->text, "\n");
	return true;
}

const struct command command_break = {
	.name = "st_break",
	.operands = "LOCATION COROUTINE",
	.summary = "Set a breakpoint that stops only one coroutine.",
	.description =
		"LOCATION is as for `break`. If the coroutine exits, GDB stops and deletes the\n"
		"breakpoint. For a condition of your own, $st_current is the address of the\n"
		"running coroutine. To step a coroutine that is parked, see st_attach.",
	.options = (const struct option[]){ { 0 } },
	.takes_coroutine = true,
	.needs_debugger = true,
	.run = run,
};
