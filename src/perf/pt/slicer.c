#include "perf/pt/slicer.h"

static void save_checkpoint(struct slicer *slicer)
{
	slicer->checkpoint.slices = slicer->flow->slices.count;
	slicer->checkpoint.moves = slicer->flow->moves.count;
	slicer->checkpoint.instructions = slicer->instructions;
}

void slicer_begin(struct slicer *slicer)
{
	slicer->function = NULL;
	slicer->fast_size = slicer->instructions = 0;
	slicer->has_time = false;
	slicer->first_slice = slicer->flow->slices.count;
	save_checkpoint(slicer);
}

static void close_slice(struct slicer *slicer)
{
	struct flow *flow = slicer->flow;

	if (flow->slices.count == slicer->first_slice)
		return;

	struct slice *slice = array_last(&flow->slices);

	slice->instructions = slicer->instructions;
	slice->move_count = flow->moves.count - slice->first_move;
}

void slicer_end(struct slicer *slicer, bool valid)
{
	struct flow *flow = slicer->flow;

	if (!valid) {
		flow->slices.count = slicer->checkpoint.slices;
		flow->moves.count = slicer->checkpoint.moves;
		slicer->instructions = slicer->checkpoint.instructions;
	}
	close_slice(slicer);
	if (flow->slices.count > slicer->first_slice && !slicer->instructions)
		flow->slices.count--;
	slice_owners_find(flow, slicer->first_slice, slicer->stream,
			  slicer->timestamps.items, slicer->timestamps.count);
	array_fini(&slicer->timestamps);
}

void slicer_set_time(struct slicer *slicer, uint64_t time)
{
	slicer->has_time = true;
	slicer->time = time;
	slicer->fast_size = 0;
}

static bool open_slice(struct slicer *slicer)
{
	struct flow *flow = slicer->flow;

	close_slice(slicer);
	slicer->instructions = 0;
	slicer->next_move = MOVE_RESUME;
	return array_add(&flow->slices,
			 (struct slice){ .tid = slicer->stream->tid,
					 .first_move = flow->moves.count });
}

/* Ignore a time inside the switch: it may be before or after the mark. */
static bool add_timestamp(struct slicer *slicer)
{
	slicer->has_time = false;
	save_checkpoint(slicer);
	return slicer->function == slicer->switch_function ||
	       array_add(&slicer->timestamps,
			 (struct timestamp){ slicer->flow->slices.count - 1,
					     slicer->time });
}

bool slicer_arrive(struct slicer *slicer, uint64_t address)
{
	const struct function *from = slicer->function;
	const struct function *to = functions_at(slicer->functions, address);
	struct flow *flow = slicer->flow;

	if (!to || flow->moves.count == FLOW_ITEMS_MAX)
		return false;

	/* A call into the middle of the same function only reads or sets pc. */
	if (slicer->next_move == MOVE_CALL && to == from && to->start &&
	    address != to->start)
		slicer->next_move = MOVE_JUMP;

	bool jumped = slicer->next_move == MOVE_JUMP;
	bool switched = jumped && from == slicer->switch_function && to != from;

	if ((!from || switched) && !open_slice(slicer))
		return false;

	/* Skip PLT stubs: the call goes to the function that they lead to. */
	if (!to->is_stub || slicer->next_move == MOVE_RESUME) {
		struct move move = { to, slicer->instructions,
				     slicer->next_move, address == to->start };

		if (move.kind == MOVE_REENTER && move.to_start)
			move.kind = MOVE_SIGNAL;
		if ((!jumped || to != from) && !array_add(&flow->moves, move))
			return false;
		slicer->function = to;
		slicer->fast_start = to->start;
		slicer->fast_size = to->size;
		slicer->next_move = MOVE_JUMP;
	}
	return !slicer->has_time || add_timestamp(slicer);
}

bool slicer_add_gap(struct slicer *slicer, const char *cause, uint64_t lost)
{
	struct flow *flow = slicer->flow;
	struct slice gap = { slicer->stream->tid, cause, .lost = lost };
	struct slice *last =
		flow->slices.count ? array_last(&flow->slices) : NULL;

	if (!last || !last->gap || last->tid != gap.tid)
		return array_add(&flow->slices, gap);
	last->lost = last->lost && lost && last->lost + lost <= INT64_MAX
			     ? last->lost + lost
			     : 0;
	return true;
}
