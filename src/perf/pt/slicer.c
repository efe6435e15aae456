#include "perf/pt/slicer.h"

static void note_sure(struct cutter *cutter)
{
	cutter->sure.slices = cutter->flow->slices.count;
	cutter->sure.moves = cutter->flow->moves.count;
	cutter->sure.instructions = cutter->instructions;
}

void cutter_begin(struct cutter *cutter)
{
	cutter->function = NULL;
	cutter->quiet_size = cutter->instructions = 0;
	cutter->has_time = false;
	cutter->first_slice = cutter->flow->slices.count;
	note_sure(cutter);
}

static void close_slice(struct cutter *cutter)
{
	struct flow *flow = cutter->flow;

	if (flow->slices.count == cutter->first_slice)
		return;

	struct slice *slice = array_last(&flow->slices);

	slice->instructions = cutter->instructions;
	slice->move_count = flow->moves.count - slice->first_move;
}

void cutter_end(struct cutter *cutter, bool sound)
{
	struct flow *flow = cutter->flow;

	if (!sound) {
		flow->slices.count = cutter->sure.slices;
		flow->moves.count = cutter->sure.moves;
		cutter->instructions = cutter->sure.instructions;
	}
	close_slice(cutter);
	if (flow->slices.count > cutter->first_slice && !cutter->instructions)
		flow->slices.count--;
	naming_apply(flow, cutter->first_slice, cutter->stream,
		     cutter->stamps.items, cutter->stamps.count);
	array_fini(&cutter->stamps);
}

void cutter_set_time(struct cutter *cutter, uint64_t time)
{
	cutter->has_time = true;
	cutter->time = time;
	cutter->quiet_size = 0;
}

static bool open_slice(struct cutter *cutter)
{
	struct flow *flow = cutter->flow;

	close_slice(cutter);
	cutter->instructions = 0;
	cutter->how = MOVE_RESUME;
	return array_add(&flow->slices,
			 (struct slice){ .tid = cutter->stream->tid,
					 .first_move = flow->moves.count });
}

/* Within the switch, a time could be on either side of its mark. */
static bool add_stamp(struct cutter *cutter)
{
	cutter->has_time = false;
	note_sure(cutter);
	return cutter->function == cutter->switcher ||
	       array_add(&cutter->stamps,
			 (struct stamp){ cutter->flow->slices.count - 1,
					 cutter->time });
}

bool cutter_arrive(struct cutter *cutter, uint64_t address)
{
	const struct function *from = cutter->function;
	const struct function *to = functions_at(cutter->functions, address);
	struct flow *flow = cutter->flow;

	if (!to || flow->moves.count == FLOW_ITEMS_MAX)
		return false;

	/* A call into its own middle is a trick to read or set the pc. */
	if (cutter->how == MOVE_CALL && to == from && to->start &&
	    address != to->start)
		cutter->how = MOVE_JUMP;

	bool jumped = cutter->how == MOVE_JUMP;
	bool switched = jumped && from == cutter->switcher && to != from;

	if ((!from || switched) && !open_slice(cutter))
		return false;

	/* A call through the PLT is to wherever that leads. */
	if (!to->is_stub || cutter->how == MOVE_RESUME) {
		struct move move = { to, cutter->instructions, cutter->how,
				     address == to->start };

		if (move.kind == MOVE_REENTER && move.to_start)
			move.kind = MOVE_SIGNAL;
		if ((!jumped || to != from) && !array_add(&flow->moves, move))
			return false;
		cutter->function = to;
		cutter->quiet_start = to->start;
		cutter->quiet_size = to->size;
		cutter->how = MOVE_JUMP;
	}
	return !cutter->has_time || add_stamp(cutter);
}

bool cutter_add_gap(struct cutter *cutter, const char *cause, uint64_t lost)
{
	struct flow *flow = cutter->flow;
	struct slice gap = { cutter->stream->tid, cause, .lost = lost };
	struct slice *last =
		flow->slices.count ? array_last(&flow->slices) : NULL;

	if (!last || !last->gap || last->tid != gap.tid)
		return array_add(&flow->slices, gap);
	last->lost = last->lost && lost && last->lost + lost <= INT64_MAX
			     ? last->lost + lost
			     : 0;
	return true;
}
