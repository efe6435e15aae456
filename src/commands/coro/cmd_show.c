/* show_coroutines: one row for each coroutine, or for each group. */
#include "commands/coro/coro_row.h"
#include "commands/coro/coro_table.h"
#include "commands/coro/describe.h"
#include "commands/coro/filter.h"
#include "commands/coro/frames.h"
#include "commands/coro/groups.h"
#include "commands/coro/lone_clients.h"
#include "commands/list.h"

enum {
	SCREENFUL = 50 /* after more rows than this, suggest --group */
};

/* The parts of a row's text that depend only on its stack, written once. */
struct stack_text {
	const struct site *caller_site; /* NULL until they are written */
	struct text caller, where, frames;
};

struct listing {
	struct request *request;
	const struct selection *chosen;
	uint64_t limit;
	bool with_frames, with_tid, as_table;
	struct text cells;	  /* of the table */
	struct stack_text *texts; /* by the stack's number */
};

static void listing_fini(struct listing *listing)
{
	size_t count = listing->request->snapshot.cache->stacks.count;

	for (size_t i = 0; listing->texts && i < count; i++) {
		text_fini(&listing->texts[i].caller);
		text_fini(&listing->texts[i].where);
		text_fini(&listing->texts[i].frames);
	}
	free(listing->texts);
	text_fini(&listing->cells);
}

/* Scripts expect a caller on every line, so use another address if need be. */
static const struct site *caller_for_text(struct listing *listing,
					  const struct coro *coro)
{
	if (coro->caller)
		return coro->caller;
	if (coro->stack->depth)
		return coro->stack->sites[0];
	return snapshot_site(&listing->request->snapshot, coro->start, true);
}

static const struct stack_text *stack_text_of(struct listing *listing,
					      const struct coro_row *row)
{
	const struct stack *stack = row->coro->stack;
	struct stack_text *text = &listing->texts[stack->number];
	const struct site *caller = caller_for_text(listing, row->coro);

	if (!caller || caller == text->caller_site)
		return text;
	if (!text->caller_site && listing->with_frames)
		frames_write(stack, 0, "  ", &text->frames);
	if (!text->caller_site && row->where.site) {
		text_add(&text->where, ", in ");
		frames_write_place(row->where.site, row->where.place,
				   &text->where);
	}
	text->caller_site = caller;
	text_clear(&text->caller);
	frames_write_address(caller, &text->caller);
	return text;
}

static void write_row(struct listing *listing, const struct coro_row *row,
		      struct text *out)
{
	const struct coro *coro = row->coro;
	const struct stack_text *text = stack_text_of(listing, row);

	text_add(out, "thread: ");
	style_add_address(out, coro->address);
	text_add(out, ", caller: ");
	text_add(out, text_string(&text->caller));
	text_add(out, ", id: ");
	text_add_decimal(out, row->id);
	if (coro->kind != CORO_USER)
		text_printf(out, " (%s)", coro_kind_name(coro->kind));
	if (row->tid && listing->with_tid) {
		text_add(out, ", tid: ");
		text_add_decimal(out, row->tid);
	}
	text_add(out, ", ");
	coro_row_write_state(row, out);
	if (coro->unstarted) {
		text_add(out, ", ");
		describe_unstarted(row->snapshot, coro, out);
	}
	text_add(out, text_string(&text->where));
	describe_identity(row->identity, out);
	if (coro->stack_size) {
		text_add(out, ", stack: ");
		text_add_decimal(out, coro->stack_used);
		text_add(out, "/");
		text_add_decimal(out, coro->stack_size);
	}
	if (row->error.length)
		text_printf(out, ", error: %s", row->error.data);
	text_add(out, "\n");
	text_add(out, text_string(&text->frames));
}

static void emit_row(const struct listing *listing, const struct coro_row *row,
		     struct emitter *to)
{
	emit_object(to, NULL);
	coro_row_emit(row, to);
	if (listing->with_frames)
		frames_emit(row->coro->stack, 0, to);
	emit_end(to);
}

static const struct fit_column columns[] = { CORO_TABLE_COLUMNS };

static bool show_row(void *context, size_t index, struct error *err)
{
	struct listing *listing = context;
	struct request *request = listing->request;
	const struct selection *chosen = listing->chosen;
	CLEANUP(coro_row_fini) struct coro_row row;

	(void)err;
	coro_row_init(&row, request,
		      selection_coro(chosen, chosen->ids.items[index]));
	if (request->emitter) {
		emit_row(listing, &row, request->emitter);
	} else if (listing->as_table) {
		coro_table_write_cells(&row, &listing->cells);
		text_add(&listing->cells, "\n");
		if (index + 1 == MIN(chosen->ids.count, listing->limit))
			fit_table_write(columns, COUNT_OF(columns),
					&listing->cells, request_width(request),
					request->text);
	} else {
		write_row(listing, &row, request->text);
	}
	return true;
}

static bool show_rows(struct request *request, const struct selection *chosen,
		      uint64_t limit, struct error *err)
{
	struct snapshot *snapshot = &request->snapshot;
	size_t matched = chosen->ids.count;
	CLEANUP(listing_fini)
	struct listing listing = {
		.request = request,
		.chosen = chosen,
		.limit = limit,
		.with_frames = args_has(&request->args, "stacks"),
		.as_table = args_has(&request->args, "table") ||
			    (request_width(request) &&
			     !args_has(&request->args, "lines") &&
			     !args_has(&request->args, "stacks")),
		.with_tid = snapshot->runtime.schedulers.count > 1,
		.texts = calloc(snapshot->cache->stacks.count + 1,
				sizeof(struct stack_text)),
	};
	struct list list = { "coroutines", "coroutine", matched,
			     limit,	   show_row,	&listing };

	if (!listing.texts)
		return error_no_memory(err);
	if (!list_show(request, &list, err))
		return false;
	if (request->emitter)
		emit_integer(request->emitter, "matched", matched);
	else if (!matched)
		text_printf(request->text,
			    "None of the %zu coroutines matches.\n",
			    snapshot->coros.count);
	else if (matched > SCREENFUL && matched <= limit)
		text_printf(request->text,
			    "%zu coroutines. `show_coroutines --group` prints "
			    "each distinct stack once.\n",
			    matched);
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

	if (args_has(args, "table") &&
	    (args_has(args, "lines") || args_has(args, "stacks")))
		return error_usage(
			err, "--table does not go with --lines or --stacks");

	bool names_all_frames = !grouped && args_has(args, "stacks");
	unsigned detail = SNAPSHOT_STACKS |
			  (names_all_frames ? SNAPSHOT_ALL_FRAMES : 0) |
			  (grouped && by != GROUP_BY_IP && by != GROUP_BY_PEER
				   ? filter_detail(&filter)
				   : SNAPSHOT_WAITS);

	if (!request_snapshot(request, detail, err) ||
	    !filter_apply(&filter, request, &chosen, err))
		return false;
	if (grouped)
		return groups_answer(request, &chosen, by, filter.limit, err);
	if (!show_rows(request, &chosen, filter.limit, err))
		return false;
	lone_clients_answer(request, &filter);
	return true;
}

static const struct choice groupings[] = {
	{ "cid", GROUP_BY_CID },
	{ "handler", GROUP_BY_HANDLER },
	{ "ip", GROUP_BY_IP },
	{ "peer", GROUP_BY_PEER },
	{ "start", GROUP_BY_START },
	{ "state", GROUP_BY_STATE },
	{ "stream", GROUP_BY_STREAM },
	{ "where", GROUP_BY_WHERE },
	{ 0 },
};

const struct command command_show = {
	.name = "show_coroutines",
	.summary = "List the coroutines and what each is doing.",
	.description =
		"On a terminal it is a table: the id, the state, how long each has waited, who it\n"
		"is, and where it is in the program's own code.\n\n"
		"Elsewhere, each line has the address (\"thread\"), the return address of the\n"
		"function that switched away (\"caller\"), its id, its state and what it waits for,\n"
		"and the innermost frame in the program's own code. Then come its SRS name and\n"
		"client, or the class of its argument, and its stack's used and total bytes. Give\n"
		"the id or the address to st_bt. With many coroutines, start with --group.",
	.options =
		(const struct option[]){
			{ "table", NULL, "A table, as on a terminal." },
			{ "lines", NULL,
			  "Long lines, as in a pipe or a file." },
			{ "stacks", NULL,
			  "Print each coroutine's frames too." },
			{ "group", NULL,
			  "Print each distinct stack once, most common first." },
			{ "group-by", NULL,
			  "Count the coroutines for each value of this key.",
			  .choices = groupings },
			FILTER_OPTIONS,
			FILTER_ORDER_OPTIONS,
			{ 0 },
		},
	.run = run,
};
