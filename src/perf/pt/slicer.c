#include "perf/pt/slicer.h"

static void note_sure(struct slicer *slicer)
{
	slicer->sure.slices = slicer->flow->slices.count;
	slicer->sure.moves = slicer->flow->moves.count;
	slicer->sure.instructions = slicer->instructions;
}

void slicer_begin(struct slicer *slicer)
{
	slicer->function = NULL;
	slicer->quiet_size = slicer->instructions = 0;
	slicer->has_time = false;
	slicer->first_slice = slicer->flow->slices.count;
	note_sure(slicer);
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

void slicer_end(struct slicer *slicer, bool sound)
{
	struct flow *flow = slicer->flow;

	if (!sound) {
		flow->slices.count = slicer->sure.slices;
		flow->moves.count = slicer->sure.moves;
		slicer->instructions = slicer->sure.instructions;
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
	slicer->quiet_size = 0;
}

static bool open_slice(struct slicer *slicer)
{
	struct flow *flow = slicer->flow;

	close_slice(slicer);
	slicer->instructions = 0;
	slicer->how = MOVE_RESUME;
	return array_add(&flow->slices,
			 (struct slice){ .tid = slicer->stream->tid,
					 .first_move = flow->moves.count });
}

/* Within the switch, a time could be on either side of its mark. */
static bool add_timestamp(struct slicer *slicer)
{
	slicer->has_time = false;
	note_sure(slicer);
	return slicer->function == slicer->switcher ||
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

	/* A call into its own middle is a trick to read or set the pc. */
	if (slicer->how == MOVE_CALL && to == from && to->start &&
	    address != to->start)
		slicer->how = MOVE_JUMP;

	bool jumped = slicer->how == MOVE_JUMP;
	bool switched = jumped && from == slicer->switcher && to != from;

	if ((!from || switched) && !open_slice(slicer))
		return false;

	/* A call through the PLT is to wherever that leads. */
	if (!to->is_stub || slicer->how == MOVE_RESUME) {
		struct move move = { to, slicer->instructions, slicer->how,
				     address == to->start };

		if (move.kind == MOVE_REENTER && move.to_start)
			move.kind = MOVE_SIGNAL;
		if ((!jumped || to != from) && !array_add(&flow->moves, move))
			return false;
		slicer->function = to;
		slicer->quiet_start = to->start;
		slicer->quiet_size = to->size;
		slicer->how = MOVE_JUMP;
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
