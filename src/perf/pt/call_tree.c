/*
 * A trace begins in the middle of every stack, and shows an outer caller only
 * when the program returns to it. So the moves are replayed twice. The first
 * pass finds those outer callers. The second starts with them on the stack, and
 * makes the calls.
 */
#include "perf/pt/call_tree.h"

#include "base/interrupt.h"
#include "perf/pt/lifetimes.h"

#include <assert.h>

enum { SEARCH_DEPTH_MAX = 1024 };

static const struct function signal_frame = { .name = "[signal]" };

struct level {
	const struct function *function;
	size_t call; /* an index into the flow's calls */
};

/* Our model of a coroutine's stack, valid while we see all that it runs. */
struct shadow_stack {
	ARRAY(struct level) levels;
	ARRAY(struct level) outer; /* callers from before, innermost first */
	size_t epoch;
	bool has_outer; /* the second pass has put OUTER into LEVELS */
};

struct builder {
	struct flow *flow;
	ARRAY(struct shadow_stack) stacks;
	size_t *stack_of_slice;	   /* indexes into STACKS */
	size_t *stack_of_lifetime; /* the same plus 1, or 0 for none */
	bool makes_calls;	   /* this is the second pass */
	bool is_full; /* there is no room for more, so the pass ends early */

	struct shadow_stack *stack;
	uint64_t at; /* instructions so far in the slice */
};

static void builder_fini(struct builder *builder)
{
	array_each (stack, &builder->stacks) {
		array_fini(&stack->levels);
		array_fini(&stack->outer);
	}
	array_fini(&builder->stacks);
	free(builder->stack_of_slice);
	free(builder->stack_of_lifetime);
}

static void open_call(struct builder *builder, size_t depth, bool resumed,
		      bool jumped)
{
	struct level *level = &builder->stack->levels.items[depth];
	struct flow *flow = builder->flow;

	level->call = flow->calls.count;
	if (builder->makes_calls &&
	    (flow->calls.count == FLOW_ITEMS_MAX ||
	     !array_add(&flow->calls,
			(struct call){ level->function, builder->at, 0, depth,
				       resumed, jumped })))
		builder->is_full = true;
}

static void close_calls(struct builder *builder, size_t from)
{
	const struct shadow_stack *stack = builder->stack;

	if (!builder->makes_calls || builder->is_full)
		return;
	for (size_t i = from; i < stack->levels.count; i++) {
		struct call *call =
			&builder->flow->calls
				 .items[stack->levels.items[i].call];

		call->instructions = builder->at - call->at;
	}
}

static void push(struct builder *builder, const struct function *function,
		 bool resumed, bool jumped)
{
	struct shadow_stack *stack = builder->stack;

	if (array_add(&stack->levels, (struct level){ function, 0 }))
		open_call(builder, stack->levels.count - 1, resumed, jumped);
	else
		builder->is_full = true;
}

static void pop_to(struct builder *builder, size_t count)
{
	close_calls(builder, count);
	builder->stack->levels.count = count;
}

/* The depth, from 1, of the innermost level that is FUNCTION; or 0. */
static size_t find_level(const struct shadow_stack *stack,
			 const struct function *function)
{
	size_t count = stack->levels.count;

	for (size_t i = count; i && count - i < SEARCH_DEPTH_MAX; i--)
		if (stack->levels.items[i - 1].function == function)
			return i;
	return 0;
}

/* Whether level number BACK is a signal frame. The innermost level is 1. */
static bool is_signal_frame(const struct shadow_stack *stack, size_t back)
{
	return stack->levels.count >= back &&
	       stack->levels.items[stack->levels.count - back].function ==
		       &signal_frame;
}

static void add_outer(struct builder *builder, const struct function *function)
{
	if (!builder->makes_calls &&
	    !array_add(&builder->stack->outer, (struct level){ function, 0 }))
		builder->is_full = true;
	push(builder, function, true, false);
}

/* Arrive in a function without a call: by a return, a jump or longjmp. */
static void arrive(struct builder *builder, const struct move *move)
{
	struct shadow_stack *stack = builder->stack;
	bool is_tail_call = move->kind <= MOVE_RETURN && move->to_start;
	size_t found = is_tail_call ? 0 : find_level(stack, move->to);

	if (!stack->levels.count) {
		add_outer(builder, move->to);
	} else if (move->to->is_cold || is_signal_frame(stack, 1)) {
		return;
	} else if (found) {
		pop_to(builder, found);
	} else {
		pop_to(builder, stack->levels.count - 1);
		push(builder, move->to,
		     !is_tail_call && move->kind != MOVE_JUMP, true);
	}
}

static void take_move(struct builder *builder, const struct move *move)
{
	struct shadow_stack *stack = builder->stack;
	size_t count = stack->levels.count;
	bool from_kernel = move->kind >= MOVE_SIGNAL;
	bool ends_signal = from_kernel && is_signal_frame(stack, 1) &&
			   (move->kind == MOVE_REENTER ||
			    find_level(stack, move->to) + 1 == count);

	/* A retpoline jumps to a function by returning to it. */
	bool returns = move->kind == MOVE_RETURN &&
		       (!move->to_start || is_signal_frame(stack, 2));

	builder->at = move->at;
	if (move->kind == MOVE_SIGNAL && !ends_signal) {
		push(builder, &signal_frame, false, false);
		push(builder, move->to, false, false);
	} else if (move->kind == MOVE_CALL) {
		push(builder, move->to, false, false);
	} else {
		if (count && (returns || ends_signal))
			pop_to(builder, count - 1);
		arrive(builder, move);
	}
}

/*
 * Begin a slice. The scheduler's frames are dropped: nothing returns to them.
 */
static void resume(struct builder *builder, const struct move *move)
{
	struct shadow_stack *stack = builder->stack;

	builder->at = 0;
	if (builder->makes_calls && !stack->has_outer) {
		stack->levels.count = 0;
		for (size_t i = stack->outer.count; i--;)
			builder->is_full |= !array_add(&stack->levels,
						       stack->outer.items[i]);
		stack->has_outer = true;
	}
	stack->levels.count = find_level(stack, move->to);
	for (size_t i = 0; builder->makes_calls && i < stack->levels.count; i++)
		open_call(builder, i, true, false);
	if (!stack->levels.count)
		add_outer(builder, move->to);
}

/*
 * A gap or a slice of an unknown coroutine starts a new EPOCH, since any stack
 * may have changed in it. A shadow stack is reused only within its epoch.
 */
static bool choose_stack(struct builder *builder, const struct slice *slice,
			 size_t epoch)
{
	const struct flow *flow = builder->flow;
	size_t *own = &builder->stack_of_lifetime[slice->lifetime->number];
	const struct shadow_stack *stack =
		*own ? &builder->stacks.items[*own - 1] : NULL;

	if (!stack || stack->epoch != epoch ||
	    !find_level(stack, flow->moves.items[slice->first_move].to)) {
		if (!array_add(&builder->stacks,
			       (struct shadow_stack){ .epoch = epoch }))
			return false;
		*own = builder->stacks.count;
	}
	builder->stack_of_slice[slice - flow->slices.items] = *own - 1;
	return true;
}

static void replay_slice(struct builder *builder, struct slice *slice)
{
	struct flow *flow = builder->flow;
	const struct move *moves = &flow->moves.items[slice->first_move];
	size_t index = builder->stack_of_slice[slice - flow->slices.items];

	assert(builder->stacks.items);
	builder->stack = &builder->stacks.items[index];
	slice->first_call = flow->calls.count;
	resume(builder, moves);
	for (size_t i = 1; i < slice->move_count && !builder->is_full; i++)
		take_move(builder, &moves[i]);
	builder->at = slice->instructions;
	close_calls(builder, 0);
	if (!builder->is_full)
		slice->call_count = flow->calls.count - slice->first_call;
}

static void replay(struct builder *builder)
{
	size_t epoch = 0;

	array_each (slice, &builder->flow->slices) {
		epoch += !slice->coroutine;
		if (!slice->gap && !builder->makes_calls &&
		    !choose_stack(builder, slice, epoch))
			builder->is_full = true;
		if (builder->is_full || interrupt_pending)
			return;
		if (!slice->gap)
			replay_slice(builder, slice);
	}
}

bool call_tree_build(struct flow *flow, const struct capture *capture,
		     struct functions *functions, struct warnings *warnings,
		     struct error *err)
{
	CLEANUP(builder_fini) struct builder builder = { .flow = flow };

	if (!lifetimes_find(flow, capture, functions, err))
		return false;
	builder.stack_of_slice = calloc(flow->slices.count + 1, sizeof(size_t));
	builder.stack_of_lifetime =
		calloc(flow->lifetimes.count + 1, sizeof(size_t));
	if (!builder.stack_of_slice || !builder.stack_of_lifetime)
		return error_no_memory(err);
	replay(&builder);
	if (builder.is_full)
		return error_no_memory(err);
	builder.makes_calls = true;
	replay(&builder);
	if (builder.is_full)
		warnings_add_damage(warnings,
				    "there are too many calls, so the last "
				    "slices lack theirs; take a shorter trace");
	return interrupt_check(err);
}
