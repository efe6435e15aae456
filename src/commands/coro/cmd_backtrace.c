/* st_bt. */
#include "base/no_memory.h"
#include "commands/coro/choose.h"
#include "commands/coro/describe.h"
#include "commands/coro/enter.h"
#include "commands/coro/frames.h"
#include "coro/backtrace.h"

#include <inttypes.h>

struct operands {
	struct text coroutine; /* empty if none was named */
	struct frame_request frames;
};

static void operands_fini(struct operands *operands)
{
	text_fini(&operands->coroutine);
}

static bool is_full(const struct word *word)
{
	return string_is(word->text, "full");
}

/* In `st_bt workers[i] + 1`, the number is no count. */
static bool ends_operand(const struct word *word)
{
	char last = word->raw[word->raw_size - 1];

	return !strchr("+-*/%&|^<>=!~([:", last);
}

static bool parse_count(const char *text, long *out)
{
	bool negative = *text == '-';
	uint64_t size;

	if (!args_number(text + negative, &size) || size > INT32_MAX ||
	    strpbrk(text, "xX"))
		return false;
	*out = negative ? -(long)size : (long)size;
	return true;
}

/* The coroutine may be an expression with spaces, so read from the end. */
static bool parse(const struct args *args, struct operands *out,
		  struct error *err)
{
	const struct word *words = args->words.items;
	size_t count = args->words.count;

	out->frames.full = count && is_full(&words[count - 1]);
	count -= out->frames.full;

	/* A number alone is an id, unless it is negative. */
	bool may_be_count = count == 1
				    ? words[0].text[0] == '-'
				    : count && ends_operand(&words[count - 2]);

	if (may_be_count &&
	    parse_count(words[count - 1].text, &out->frames.count)) {
		if (!out->frames.count)
			return error_usage(err, "N must not be 0");
		count--;
	}
	for (size_t i = 0; i < count; i++) {
		if (is_full(&words[i]) && (i == 0 || i == count - 1)) {
			out->frames.full = true;
			continue;
		}
		if (out->coroutine.length)
			text_add(&out->coroutine, " ");
		text_add_bytes(&out->coroutine, words[i].raw,
			       words[i].raw_size);
	}
	return !out->coroutine.failed || error_no_memory(err);
}

static bool switch_off(struct request *request, struct error *err)
{
	const struct debugger *debugger = request->frontend->debugger;
	uint64_t was = debugger ? debugger->switched() : 0;

	if (was && !debugger->leave(err))
		return false;
	if (request->emitter)
		emit(request->emitter, "switched", EMIT_BOOL, false);
	else if (was)
		text_printf(request->text,
			    "Left coroutine %#" PRIx64
			    "; GDB shows the real thread again.\n",
			    was);
	else
		text_add(request->text, "Not in a coroutine.\n");
	return true;
}

static struct coro *choose(struct request *request, const char *named,
			   struct error *err)
{
	const struct debugger *debugger = request->frontend->debugger;
	uint64_t number = debugger ? debugger->switched() : 0;

	if ((*named && !choose_parse(request->frontend, named, &number, err)) ||
	    !request_snapshot(request, SNAPSHOT_WAITS, err))
		return NULL;
	if (*named || number)
		return choose_by_number(&request->snapshot, number, err);
	return choose_running(&request->snapshot, err);
}

/* Not being able to switch is a warning. False means interrupted. */
static bool try_switch(struct request *request, const struct coro *coro,
		       size_t *level, struct error *err)
{
	const struct debugger *debugger = request->frontend->debugger;

	if (!debugger)
		return true;
	if (!debugger->leave(err))
		return false;
	if (!coro->stack->depth || enter_coroutine(request, coro, level, err))
		return true;
	warnings_add(&request->warnings, "cannot switch into the coroutine: %s",
		     err->text);
	return err->kind != ERROR_INTERRUPTED;
}

static void write_heading(struct request *request, const struct coro *coro)
{
	struct snapshot *snapshot = &request->snapshot;
	struct text *out = request->text;

	text_printf(out, "Coroutine %zu", snapshot_id(snapshot, coro));
	if (coro->kind != CORO_USER)
		text_printf(out, " (%s)", coro_kind_name(coro->kind));
	text_add(out, " at ");
	style_add_address(out, coro->address);
	describe_identity(identities_get(&request->identities, coro), out);
	text_add(out, ", ");
	describe_state(request, coro, out);
	if (coro->unstarted) {
		text_add(out, ", ");
		describe_unstarted(snapshot, coro, out);
		text_add(out, "(");
		text_add_hex(out, coro->arg);
		text_add(out, ")");
	}
	text_add(out, "\n");
}

static void offer_handler(struct request *request, const struct coro *coro)
{
	uint64_t address;
	const char *class =
		request->frontend->debugger
			? enter_bind_handler(request, coro, &address)
			: NULL;

	if (class && !request->emitter)
		text_printf(request->text, "$handler = (%s *) %#" PRIx64 "\n",
			    class, address);
}

/* The debugger knows arguments and locals, and how it numbers frames. */
static bool print_frames(struct request *request, const struct coro *coro,
			 const struct frame_request *frames, struct error *err)
{
	const struct debugger *debugger = request->frontend->debugger;

	if (!debugger || !debugger->switched()) {
		frames_write(coro->stack, frames->count, "", request->text);
		return true;
	}
	if (!output_is_screen(&request->output))
		return debugger->print_frames(frames, request->text, err);
	return output_flush(&request->output, err) &&
	       debugger->print_frames(frames, NULL, err);
}

static bool emit_answer(struct request *request, const struct coro *coro,
			long count, size_t level, struct error *err)
{
	const struct debugger *debugger = request->frontend->debugger;
	bool switched = debugger && debugger->switched();
	struct emitter *to = request->emitter;

	emit(to, "coroutine", EMIT_ADDRESS, coro->address);
	describe_emit(request, coro);
	emit(to, "switched", EMIT_BOOL, switched);
	emit(to, "level", switched ? EMIT_INTEGER : EMIT_NULL, level);
	frames_emit(coro->stack, count, to);
	return no_memory_check(err);
}

static bool end_unsafe_switch(struct request *request, struct error *err)
{
	const struct debugger *debugger = request->frontend->debugger;
	const char *hazard = debugger && debugger->switched()
				     ? debugger->hazard(request->target)
				     : NULL;

	if (!hazard)
		return true;
	warnings_add(&request->warnings, "not staying in the coroutine: %s",
		     hazard);
	return debugger->leave(err);
}

static bool run(struct request *request, struct error *err)
{
	CLEANUP(operands_fini) struct operands operands = { 0 };
	const struct args *args = &request->args;

	if (args->words.count && string_is(args->words.items[0].text, "off"))
		return request_limit_operands(request, 1, err) &&
		       switch_off(request, err);
	if (!parse(args, &operands, err))
		return false;
	request_use_colours(request);

	struct coro *coro =
		choose(request, text_string(&operands.coroutine), err);
	size_t level = 0;

	if (!coro || !backtrace_take(&request->snapshot, coro, err))
		return false;
	backtrace_report(&request->snapshot, coro, 1);

	bool ok = try_switch(request, coro, &level, err);

	if (ok && !request->emitter) {
		write_heading(request, coro);
		ok = print_frames(request, coro, &operands.frames, err);
	}

	if (ok)
		offer_handler(request, coro);

	/* This must happen even if the user has quit the pager. */
	struct error later;

	if (!end_unsafe_switch(request, ok ? err : &later) || !ok)
		return false;
	return !request->emitter ||
	       emit_answer(request, coro, operands.frames.count, level, err);
}

const struct command command_backtrace = {
	.name = "st_bt",
	.operands = "[COROUTINE | off] [full] [N]",
	.summary = "Print a coroutine's backtrace, and switch into it.",
	.description = "COROUTINE is an id from show_coroutines, the "
		       "coroutine's address, any address on\n"
		       "its stack, or an expression that gives one. Without "
		       "it: the coroutine switched\n"
		       "into, or else the running one. \"full\" adds local "
		       "variables. N limits the answer\n"
		       "to the innermost N frames, or the outermost if it is "
		       "negative.\n"
		       "\n"
		       "Afterwards bt, frame, up, down, info locals and print "
		       "see the coroutine, by the\n"
		       "frame numbers that were printed. Nothing is written to "
		       "the target. The switch\n"
		       "ends at \"st_bt off\", at a change of thread, and "
		       "before any command that steps,\n"
		       "continues or returns. It survives calling a function. "
		       "$handler becomes the\n"
		       "coroutine's SRS handler, or its C++ argument, with "
		       "that object's own class.",
	.keywords = (const char *const[]){ "full", "off", NULL },
	.takes_coroutine = true,
	.run = run,
};
