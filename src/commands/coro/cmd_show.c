/* show_coroutines. */
#include "commands/command.h"
#include "commands/coro/describe.h"
#include "commands/coro/filter.h"
#include "commands/coro/frames.h"
#include "commands/coro/groups.h"
#include "commands/coro/user_frame.h"
#include "coro/backtrace.h"

enum {
	SCREENFUL = 50
};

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
	size_t count = listing->request->snapshot.cache->stacks.count;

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
	return snapshot_site(snapshot, coro->start, true);
}

static const struct stack_text *text_for(struct listing *listing,
					 const struct coro *coro)
{
	struct stack_text *text = &listing->texts[coro->stack->number];
	const struct site *caller =
		caller_of(&listing->request->snapshot, coro);
	struct user_frame work;

	if (!caller)
		return NULL;
	if (!text->caller_site) {
		work = user_frame_find(coro->stack);
		if (listing->with_frames)
			frames_write(coro->stack, 0, "  ", &text->frames);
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

	if (!text)
		return false;
	text_add(out, "thread: ");
	style_add_address(out, coro->address);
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
	describe_state(listing->request, coro, out);
	if (coro->unstarted) {
		text_add(out, ", ");
		describe_unstarted(snapshot, coro, out);
	}
	text_add(out, text_string(&text->work));
	describe_identity(identities_get(&listing->request->identities, coro),
			  out);
	if (coro->stack_size) {
		text_add(out, ", stack: ");
		text_add_decimal(out, coro->stack_used);
		text_add(out, "/");
		text_add_decimal(out, coro->stack_size);
	}
	if (backtrace_is_damaged(coro)) {
		text_add(out, ", error: ");
		backtrace_describe_damage(coro, out);
	}
	text_add(out, "\n");
	text_add(out, text_string(&text->frames));
	return true;
}

static bool emit_row(struct listing *listing, const struct coro *coro)
{
	struct emitter *to = listing->request->emitter;

	emit_object(to, NULL);
	describe_emit(listing->request, coro);
	if (listing->with_frames)
		frames_emit(coro->stack, 0, to);
	emit_end(to);
	return true;
}

static void write_summary(const struct request *request, size_t shown,
			  size_t matched)
{
	size_t total = request->snapshot.coros.count;

	if (!matched)
		text_printf(request->text,
			    "None of the %zu coroutines matches.\n", total);
	else if (shown < matched)
		limit_write(shown, matched, "coroutine", request->text);
	else if (shown > SCREENFUL)
		text_printf(request->text,
			    "%zu coroutines. `show_coroutines --group` prints "
			    "each distinct stack once.\n",
			    shown);
}

static bool list(struct request *request, const struct selection *chosen,
		 struct error *err)
{
	struct snapshot *snapshot = &request->snapshot;
	struct emitter *to = request->emitter;
	CLEANUP(listing_fini)
	struct listing listing = {
		.request = request,
		.with_frames = args_has(&request->args, "stacks"),
		.texts = calloc(snapshot->cache->stacks.count + 1,
				sizeof(struct stack_text)),
	};

	if (!listing.texts)
		return error_no_memory(err);
	if (to)
		emit_array(to, "coroutines");
	array_each (id, &chosen->ids) {
		const struct coro *coro = selection_coro(chosen, *id);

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
	const struct args *args = &request->args;
	bool grouped = args_has(args, "group") || args_has(args, "group-by");
	CLEANUP(filter_fini) struct filter filter = { 0 };
	CLEANUP(selection_fini) struct selection chosen = { 0 };
	unsigned by = GROUP_BY_STACK;

	request_use_colours(request);
	if (!request_limit_operands(request, 0, err) ||
	    !filter_init(&filter, args, err) ||
	    !args_choice(args, "group-by", &by, err))
		return false;
	if (grouped && args_has(args, "sort"))
		return error_usage(
			err, "groups come largest first, and take no --sort");

	bool names_all =
		grouped ? by == GROUP_BY_STACK : args_has(args, "stacks");
	unsigned detail = SNAPSHOT_STACKS |
			  (names_all ? SNAPSHOT_ALL_FRAMES : 0) |
			  (grouped ? filter_detail(&filter) : SNAPSHOT_WAITS);

	if (!request_snapshot(request, detail, err) ||
	    !filter_apply(&filter, request, &chosen, err))
		return false;
	if (grouped)
		return groups_answer(request, &chosen, by, filter.limit, err);

	size_t matched = filter_cut(&filter, request, "coroutines", &chosen);

	if (!list(request, &chosen, err))
		return false;
	if (request->emitter)
		emit(request->emitter, "matched", EMIT_INTEGER, matched);
	else
		write_summary(request, chosen.ids.count, matched);
	return true;
}

static const struct choice groupings[] = {
	{ "cid", GROUP_BY_CID },
	{ "start", GROUP_BY_START },
	{ "state", GROUP_BY_STATE },
	{ "stream", GROUP_BY_STREAM },
	{ 0 },
};

const struct command command_show = {
	.name = "show_coroutines",
	.summary = "List the coroutines and what each is doing.",
	.description = "Each line has the coroutine's address (\"thread\"), "
		       "the return address of the\n"
		       "function that switched away (\"caller\"), its id, its "
		       "state and wait, and the\n"
		       "first frame that is the program's own work. Then come "
		       "who it is, in SRS or by\n"
		       "the class of its argument, and the bytes of stack that "
		       "it uses and has. Give the\n"
		       "id or the address to st_bt. With many coroutines, "
		       "start with --group.",
	.options =
		(const struct option[]){
			{ "stacks", NULL, "Print each coroutine's frames too.",
			  0 },
			{ "group", NULL,
			  "Print each distinct stack once, most common first.",
			  0 },
			{ "group-by", NULL, "Count them by this.",
			  .choices = groupings },
			FILTER_OPTIONS,
			{ 0 },
		},
	.run = run,
};
