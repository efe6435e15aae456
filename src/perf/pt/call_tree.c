/*
 * A trace begins in the middle of every stack, and shows the callers only as
 * they are returned to. So a first walk finds those, and a second, which
 * begins with them in place, makes the calls.
 */
#include "perf/pt/call_tree.h"

#include "base/interrupt.h"
#include "perf/pt/lifetimes.h"

#include <assert.h>

enum {
	SEARCH_DEPTH_MAX = 1024
};

static const struct function signal_frame = { .name = "[signal]" };

struct level {
	const struct function *function;
	size_t call; /* an index into the flow's */
};

/* A coroutine's stack, for as long as we see all that it does. */
struct strand {
	ARRAY(struct level) stack;
	ARRAY(struct level) outer; /* from before it, innermost first */
	size_t era;
	bool is_seeded;
};

struct walker {
	struct flow *flow;
	ARRAY(struct strand) strands;
	size_t *strand_of_slice, *strand_of_life; /* the latter plus 1 */
	bool building;
	bool failed;

	struct strand *strand;
	uint64_t at;
};

static void walker_fini(struct walker *walker)
{
	array_each (strand, &walker->strands) {
		array_fini(&strand->stack);
		array_fini(&strand->outer);
	}
	array_fini(&walker->strands);
	free(walker->strand_of_slice);
	free(walker->strand_of_life);
}

static void open_call(struct walker *walker, size_t depth, bool resumed,
		      bool jumped)
{
	struct level *level = &walker->strand->stack.items[depth];
	struct flow *flow = walker->flow;

	level->call = flow->calls.count;
	if (walker->building &&
	    (flow->calls.count == FLOW_ITEMS_MAX ||
	     !array_add(&flow->calls,
			(struct call){ level->function, walker->at, 0, depth,
				       resumed, jumped })))
		walker->failed = true;
}

static void close_calls(struct walker *walker, size_t from)
{
	const struct strand *strand = walker->strand;

	if (!walker->building || walker->failed)
		return;
	for (size_t i = from; i < strand->stack.count; i++) {
		struct call *call =
			&walker->flow->calls.items[strand->stack.items[i].call];

		call->instructions = walker->at - call->at;
	}
}

static void push(struct walker *walker, const struct function *function,
		 bool resumed, bool jumped)
{
	struct strand *strand = walker->strand;

	if (array_add(&strand->stack, (struct level){ function, 0 }))
		open_call(walker, strand->stack.count - 1, resumed, jumped);
	else
		walker->failed = true;
}

static void pop_to(struct walker *walker, size_t count)
{
	close_calls(walker, count);
	walker->strand->stack.count = count;
}

/* How many levels there are up to the innermost of FUNCTION, or 0. */
static size_t find(const struct strand *strand, const struct function *function)
{
	size_t count = strand->stack.count;

	for (size_t i = count; i && count - i < SEARCH_DEPTH_MAX; i--)
		if (strand->stack.items[i - 1].function == function)
			return i;
	return 0;
}

/* Whether the level that is BACK from the top, where 1 is the top, is that. */
static bool is_signal_frame(const struct strand *strand, size_t back)
{
	return strand->stack.count >= back &&
	       strand->stack.items[strand->stack.count - back].function ==
		       &signal_frame;
}

static void add_outer(struct walker *walker, const struct function *function)
{
	if (!walker->building &&
	    !array_add(&walker->strand->outer, (struct level){ function, 0 }))
		walker->failed = true;
	push(walker, function, true, false);
}

/* Come to a function that nothing has just called: as by longjmp, say. */
static void land(struct walker *walker, const struct move *move)
{
	struct strand *strand = walker->strand;
	bool is_tail_call = move->kind <= MOVE_RETURN && move->to_start;
	size_t found = is_tail_call ? 0 : find(strand, move->to);

	if (!strand->stack.count) {
		add_outer(walker, move->to);
	} else if (move->to->is_cold || is_signal_frame(strand, 1)) {
		return;
	} else if (found) {
		pop_to(walker, found);
	} else {
		pop_to(walker, strand->stack.count - 1);
		push(walker, move->to, !is_tail_call && move->kind != MOVE_JUMP,
		     true);
	}
}

static void take_move(struct walker *walker, const struct move *move)
{
	struct strand *strand = walker->strand;
	size_t count = strand->stack.count;
	bool from_kernel = move->kind >= MOVE_SIGNAL;
	bool ends_signal = from_kernel && is_signal_frame(strand, 1) &&
			   (move->kind == MOVE_REENTER ||
			    find(strand, move->to) + 1 == count);

	/* A retpoline jumps to a function by returning to it. */
	bool returns = move->kind == MOVE_RETURN &&
		       (!move->to_start || is_signal_frame(strand, 2));

	walker->at = move->at;
	if (move->kind == MOVE_SIGNAL && !ends_signal) {
		push(walker, &signal_frame, false, false);
		push(walker, move->to, false, false);
	} else if (move->kind == MOVE_CALL) {
		push(walker, move->to, false, false);
	} else {
		if (count && (returns || ends_signal))
			pop_to(walker, count - 1);
		land(walker, move);
	}
}

/* Drop the scheduler's frames, which are never returned to. */
static void resume(struct walker *walker, const struct move *move)
{
	struct strand *strand = walker->strand;

	walker->at = 0;
	if (walker->building && !strand->is_seeded) {
		strand->stack.count = 0;
		for (size_t i = strand->outer.count; i--;)
			walker->failed |= !array_add(&strand->stack,
						     strand->outer.items[i]);
		strand->is_seeded = true;
	}
	strand->stack.count = find(strand, move->to);
	for (size_t i = 0; walker->building && i < strand->stack.count; i++)
		open_call(walker, i, true, false);
	if (!strand->stack.count)
		add_outer(walker, move->to);
}

/* After a gap or an unknown slice, which end an ERA, any stack may differ. */
static bool choose_strand(struct walker *walker, const struct slice *slice,
			  size_t era)
{
	const struct flow *flow = walker->flow;
	size_t *own = &walker->strand_of_life[slice->lifetime->number];
	const struct strand *strand =
		*own ? &walker->strands.items[*own - 1] : NULL;

	if (!strand || strand->era != era ||
	    !find(strand, flow->moves.items[slice->first_move].to)) {
		if (!array_add(&walker->strands, (struct strand){ .era = era }))
			return false;
		*own = walker->strands.count;
	}
	walker->strand_of_slice[slice - flow->slices.items] = *own - 1;
	return true;
}

static void walk_slice(struct walker *walker, struct slice *slice)
{
	struct flow *flow = walker->flow;
	const struct move *moves = &flow->moves.items[slice->first_move];
	size_t index = walker->strand_of_slice[slice - flow->slices.items];

	assert(walker->strands.items);
	walker->strand = &walker->strands.items[index];
	slice->first_call = flow->calls.count;
	resume(walker, moves);
	for (size_t i = 1; i < slice->move_count && !walker->failed; i++)
		take_move(walker, &moves[i]);
	walker->at = slice->instructions;
	close_calls(walker, 0);
	if (!walker->failed)
		slice->call_count = flow->calls.count - slice->first_call;
}

static void walk(struct walker *walker)
{
	size_t era = 0;

	array_each (slice, &walker->flow->slices) {
		era += !slice->coroutine;
		if (!slice->gap && !walker->building &&
		    !choose_strand(walker, slice, era))
			walker->failed = true;
		if (walker->failed || interrupt_pending)
			return;
		if (!slice->gap)
			walk_slice(walker, slice);
	}
}

bool call_tree_build(struct flow *flow, const struct capture *capture,
		     struct functions *functions, struct warnings *warnings,
		     struct error *err)
{
	CLEANUP(walker_fini) struct walker walker = { .flow = flow };

	if (!lifetimes_find(flow, capture, functions))
		return error_no_memory(err);
	walker.strand_of_slice = calloc(flow->slices.count + 1, sizeof(size_t));
	walker.strand_of_life =
		calloc(flow->lifetimes.count + 1, sizeof(size_t));
	if (!walker.strand_of_slice || !walker.strand_of_life)
		return error_no_memory(err);
	walk(&walker);
	if (walker.failed)
		return error_no_memory(err);
	walker.building = true;
	walk(&walker);
	if (walker.failed)
		warnings_add_damage(warnings,
				    "there are too many calls, so the last "
				    "slices lack theirs; take a shorter trace");
	return interrupt_check(err);
}
