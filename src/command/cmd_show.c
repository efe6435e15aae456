/* show_coroutines. */
#include "command/command.h"
#include "command/describe.h"
#include "command/frames.h"
#include "command/groups.h"
#include "command/own_work.h"
#include "coro/backtrace.h"

/* The parts of a line that depend only on the stack, made once for each. */
struct stack_text {
	const struct site *caller_site;
	struct text caller, work, frames;
};

struct listing {
	struct request *request;
	bool with_frames;
	struct stack_text *texts; /* by the stack's number */
};

static void listing_fini(struct listing *listing)
{
	size_t count = listing->request->snapshot.stacks.count;

	for (size_t i = 0; listing->texts && i < count; i++) {
		text_fini(&listing->texts[i].caller);
		text_fini(&listing->texts[i].work);
		text_fini(&listing->texts[i].frames);
	}
	free(listing->texts);
}

/* Where there is no return address, the next best keeps the line's shape. */
static const struct site *caller_of(struct snapshot *snapshot,
				    const struct coro *coro)
{
	if (coro->caller)
		return coro->caller;
	if (coro->stack->depth)
		return coro->stack->sites[0];
	return site_get(&snapshot->sites, coro->start, true);
}

static const struct stack_text *text_for(struct listing *listing,
					 const struct coro *coro)
{
	struct stack_text *text = &listing->texts[coro->stack->number];
	const struct site *caller =
		caller_of(&listing->request->snapshot, coro);
	struct own_work work;

	if (!caller)
		return NULL;
	if (!text->caller_site) {
		if (!own_work_find(coro->stack, &work) ||
		    (listing->with_frames &&
		     !frames_write(coro->stack, 0, "  ", &text->frames)))
			return NULL;
		if (work.site) {
			text_add(&text->work, ", in ");
			frames_write_place(work.site, work.place, &text->work);
		}
	}
	if (text->caller_site != caller) {
		text->caller_site = caller;
		text_clear(&text->caller);
		frames_write_address(caller, &text->caller);
	}
	if (text->caller.failed || text->work.failed || text->frames.failed)
		return NULL;
	return text;
}

static bool write_row(struct listing *listing, const struct coro *coro)
{
	struct snapshot *snapshot = &listing->request->snapshot;
	const struct os_thread *thread =
		snapshot_scheduler(snapshot, coro)->thread;
	const struct stack_text *text = text_for(listing, coro);
	struct text *out = listing->request->text;
	AUTO_TEXT struct text damage = { 0 };

	if (!text)
		return false;
	text_add(out, "thread: ");
	text_add_hex(out, coro->address);
	text_add(out, ", caller: ");
	text_add(out, text_string(&text->caller));
	text_add(out, ", id: ");
	text_add_decimal(out, snapshot_id(snapshot, coro));
	if (coro->kind != CORO_USER)
		text_printf(out, " (%s)", coro_kind_name(coro->kind));
	if (thread && snapshot->runtime.schedulers.count > 1) {
		text_add(out, ", tid: ");
		text_add_decimal(out, thread->tid);
	}
	text_add(out, ", ");
	describe_state(snapshot, coro, out);
	if (coro->unstarted) {
		text_add(out, ", ");
		describe_unstarted(snapshot, coro, out);
	}
	text_add(out, text_string(&text->work));
	if (backtrace_describe_damage(coro, &damage))
		text_printf(out, ", error: %s", text_string(&damage));
	text_add(out, "\n");
	text_add(out, text_string(&text->frames));
	return true;
}

static bool emit_row(struct listing *listing, const struct coro *coro)
{
	struct emitter *to = listing->request->emitter;

	emit_object(to, NULL);
	describe_emit(&listing->request->snapshot, coro, to);
	if (listing->with_frames && !frames_emit(coro->stack, 0, to))
		return false;
	emit_end(to);
	return true;
}

static bool list(struct request *request, struct error *err)
{
	struct snapshot *snapshot = &request->snapshot;
	struct emitter *to = request->emitter;
	CLEANUP(listing_fini)
	struct listing listing = {
		.request = request,
		.with_frames = args_has(&request->args, "stacks"),
		.texts = calloc(snapshot->stacks.count + 1,
				sizeof(struct stack_text)),
	};

	if (!listing.texts)
		return error_no_memory(err);
	if (to)
		emit_array(to, "coroutines");
	array_each (coro, &snapshot->coros) {
		if (!(to ? emit_row(&listing, coro)
			 : write_row(&listing, coro)))
			return error_no_memory(err);
		if (!output_flow(&request->output, err))
			return false;
	}
	if (to)
		emit_end(to);
	return true;
}

static bool run(struct request *request, struct error *err)
{
	if (!request_limit_operands(request, 0, err))
		return false;
	if (args_has(&request->args, "group"))
		return request_snapshot(request, SNAPSHOT_STACKS, err) &&
		       groups_answer(request, err);
	return request_snapshot(request, SNAPSHOT_STACKS | SNAPSHOT_WAITS,
				err) &&
	       list(request, err);
}

const struct command command_show = {
	.name = "show_coroutines",
	.summary = "List the coroutines and what each is doing.",
	.description =
		"Each line has the coroutine's address (\"thread\"), the "
		"return address of the\n"
		"function that switched away (\"caller\"), its id, its state "
		"and wait, and the\n"
		"first frame that is the program's own work. Give the id or "
		"the address to st_bt.\n"
		"With many coroutines, start with --group.",
	.options =
		(const struct option[]){
			{ "stacks", NULL, "Print each coroutine's frames too.",
			  0 },
			{ "group", NULL,
			  "Print each distinct stack once, most common "
			  "first.",
			  0 },
			{ 0 },
		},
	.run = run,
};
