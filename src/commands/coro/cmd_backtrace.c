/* st_bt: print a coroutine's frames, and switch GDB into it. */
#include "commands/coro/choose.h"
#include "commands/coro/coro_row.h"
#include "commands/coro/describe.h"
#include "commands/coro/enter.h"
#include "commands/coro/frames.h"
#include "coro/backtrace.h"

struct backtrace_row {
	struct coro_row coroutine;
	struct frame_request frames;
	bool switched;	    /* the debugger is in the coroutine now */
	const char *hazard; /* why it must not stay there, or NULL */
	size_t level;	    /* its number for the innermost frame */
	struct handler handler;
};

static bool is_full(const struct word *word)
{
	return string_is(word->text, "full");
}

/* In `st_bt workers[i] + 1`, the 1 is part of the expression, and is not N. */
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
static bool parse(const struct args *args, struct text *coroutine,
		  struct frame_request *frames, struct error *err)
{
	const struct word *words = args->words.items;
	size_t count = args->words.count;

	frames->full = count && is_full(&words[count - 1]);
	count -= frames->full;

	/* A number alone is an id, unless it is negative. */
	bool may_be_count = count == 1
				    ? words[0].text[0] == '-'
				    : count && ends_operand(&words[count - 2]);

	if (may_be_count &&
	    parse_count(words[count - 1].text, &frames->count)) {
		if (!frames->count)
			return error_usage(err, "N must not be 0");
		count--;
	}
	for (size_t i = 0; i < count; i++) {
		if (is_full(&words[i]) && (i == 0 || i == count - 1)) {
			frames->full = true;
			continue;
		}
		if (coroutine->length)
			text_add(coroutine, " ");
		text_add_bytes(coroutine, words[i].raw, words[i].raw_size);
	}
	return !coroutine->failed || error_no_memory(err);
}

static bool switch_off(struct request *request, struct error *err)
{
	const struct debugger *debugger = request->frontend->debugger;
	uint64_t was = debugger ? debugger->switched() : 0;

	if (was && !debugger->leave(err))
		return false;
	if (request->emitter)
		emit_bool(request->emitter, "switched", false);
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
	struct error no_number = { 0 };

	if (*named &&
	    !choose_parse(request->frontend, named, &number, &no_number)) {
		*err = no_number;
		number = 0;
		if (!choose_may_be_cid(named, err))
			return NULL;
	}
	if (!request_snapshot(request, SNAPSHOT_WAITS, err)) {
		*err = no_number.kind ? no_number : *err;
		return NULL;
	}
	if (no_number.kind || (*named && number))
		return choose_named(request, named, number, err);
	if (*named || number)
		return choose_by_number(&request->snapshot, number, err);
	return choose_running(&request->snapshot, err);
}

static void write_heading(const struct coro_row *row, struct text *out)
{
	const struct coro *coro = row->coro;

	text_printf(out, "Coroutine %zu", row->id);
	if (coro->kind != CORO_USER)
		text_printf(out, " (%s)", coro_kind_name(coro->kind));
	text_add(out, " at ");
	style_add_address(out, coro->address);
	describe_identity(row->identity, out);
	text_add(out, ", ");
	coro_row_write_state(row, out);
	if (coro->unstarted) {
		text_add(out, ", ");
		describe_unstarted(row->snapshot, coro, out);
		text_add(out, "(");
		text_add_hex(out, coro->arg);
		text_add(out, ")");
	}
	text_add(out, "\n");
}

/* The debugger adds arguments and locals, and uses its own frame numbers. */
static bool print_debugger_frames(struct request *request,
				  const struct frame_request *frames,
				  struct error *err)
{
	const struct debugger *debugger = request->frontend->debugger;

	if (!request_is_on_screen(request))
		return debugger->print_frames(frames, request->text, err);
	return output_flush(&request->output, err) &&
	       debugger->print_frames(frames, NULL, err);
}

static bool write_row(struct request *request, const struct backtrace_row *row,
		      struct error *err)
{
	write_heading(&row->coroutine, request->text);
	if (!row->switched)
		frames_write(row->coroutine.coro->stack, row->frames.count, "",
			     request->text);
	else if (!print_debugger_frames(request, &row->frames, err))
		return false;
	if (row->handler.class)
		text_printf(request->text, "$handler = (%s *) %#" PRIx64 "\n",
			    row->handler.class, row->handler.address);
	return true;
}

static void emit_row(const struct backtrace_row *row, struct emitter *to)
{
	const struct coro *coro = row->coroutine.coro;
	bool stays = row->switched && !row->hazard;

	emit_address(to, "coroutine", coro->address);
	coro_row_emit(&row->coroutine, to);
	emit_bool(to, "switched", stays);
	emit_integer_if(to, "level", stays, row->level);
	frames_emit(coro->stack, row->frames.count, to);
}

/* Switch into CORO, and fill in what the debugger adds to ROW. */
static bool switch_into(struct request *request, const struct coro *coro,
			struct backtrace_row *row, struct error *err)
{
	const struct debugger *debugger = request->frontend->debugger;

	if (!debugger->leave(err))
		return false;

	/* The frames can be shown without the switch, so this is a warning. */
	bool failed = coro->stack->depth &&
		      !enter_coroutine(request, coro, &row->level, err);

	if (failed)
		warnings_add(&request->warnings,
			     "cannot switch into the coroutine: %s", err->text);
	row->switched = debugger->switched();
	row->hazard = row->switched ? debugger->hazard(request->target) : NULL;
	if (failed && err->kind == ERROR_INTERRUPTED)
		return false;
	row->handler = enter_bind_handler(request, coro);
	return true;
}

static bool answer(struct request *request, const struct coro *coro,
		   struct frame_request frames, struct error *err)
{
	const struct debugger *debugger = request->frontend->debugger;
	struct backtrace_row row = { .frames = frames };
	bool ok = !debugger || switch_into(request, coro, &row, err);

	coro_row_init(&row.coroutine, request, coro);
	if (request->emitter)
		emit_row(&row, request->emitter);
	else
		ok = ok && write_row(request, &row, err);
	coro_row_fini(&row.coroutine);
	if (!row.hazard)
		return ok;

	/* End an unsafe switch even if the user has quit the pager. */
	warnings_add(&request->warnings, "not staying in the coroutine: %s",
		     row.hazard);
	return debugger->leave(ok ? err : IGNORE_ERROR) && ok;
}

static bool run(struct request *request, struct error *err)
{
	AUTO_TEXT struct text named = { 0 }; /* the COROUTINE, if any */
	struct frame_request frames = { 0 };
	const struct args *args = &request->args;

	if (args->words.count && string_is(args->words.items[0].text, "off"))
		return request_limit_operands(request, 1, err) &&
		       switch_off(request, err);
	if (!parse(args, &named, &frames, err))
		return false;
	request_use_colours(request);
	if (frames.full && !request->frontend->debugger)
		warnings_add(
			&request->warnings,
			"locals need GDB: there, type `source stplugin.scm` and the same command");

	struct coro *coro = choose(request, text_string(&named), err);

	if (!coro || !backtrace_take(&request->snapshot, coro, err))
		return false;
	backtrace_report(&request->snapshot, coro, 1);
	return answer(request, coro, frames, err);
}

const struct command command_backtrace = {
	.name = "st_bt",
	.operands = "[COROUTINE | off] [full] [N]",
	.summary = "Print a coroutine's backtrace, and switch into it.",
	.description =
		"COROUTINE is an id from show_coroutines, the coroutine's address, any address on\n"
		"its stack, an expression that gives one, or a cid of SRS. The default is the one that\n"
		"GDB is switched into, or else the running one. \"full\" adds local variables. N\n"
		"limits the answer to the innermost N frames, or the outermost if it is negative.\n\n"
		"Afterwards bt, frame, up, down, info locals and print work in the coroutine,\n"
		"with the frame numbers that were printed. Nothing is written to the target. The\n"
		"switch ends at \"st_bt off\", at a change of thread, and before any command that\n"
		"steps, continues or returns. Calling a function does not end it. $handler points\n"
		"to the coroutine's SRS handler or C++ argument, and has its dynamic type.",
	.keywords = (const char *const[]){ "full", "off", NULL },
	.takes_coroutine = true,
	.run = run,
};
