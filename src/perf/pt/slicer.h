/* Turns the addresses that a thread ran into a flow's slices and moves. */
#pragma once

#include "perf/pt/slice_owners.h"

struct slicer {
	struct flow *flow;
	struct functions *functions;
	const struct function *switch_function;
	const struct aux_stream *stream;

	/* The fast path: a jump within this range only counts instructions. */
	uint64_t fast_start, fast_size;
	enum move_kind next_move; /* how the next address is reached */
	uint64_t instructions;

	const struct function *function; /* NULL before the first */
	bool has_time;
	uint64_t time;
	size_t first_slice; /* since the last gap */
	ARRAY(struct timestamp) timestamps;

	/* The flow as it was at the last timestamp. */
	struct {
		size_t slices, moves;
		uint64_t instructions;
	} checkpoint;
};

/* This and the other functions return false if there is no room in the flow. */
bool slicer_arrive(struct slicer *slicer, uint64_t address);

static inline bool slicer_run(struct slicer *slicer, uint64_t address,
			      unsigned instructions)
{
	if ((slicer->next_move != MOVE_JUMP ||
	     address - slicer->fast_start >= slicer->fast_size) &&
	    !slicer_arrive(slicer, address))
		return false;
	slicer->instructions += instructions;
	return true;
}

/* A synchronisation point has been passed, at TIME. */
void slicer_set_time(struct slicer *slicer, uint64_t time);

/*
 * Begin and end a stretch that has no gap. If it is not VALID, everything since
 * the last timestamp is dropped.
 */
void slicer_begin(struct slicer *slicer);
void slicer_end(struct slicer *slicer, bool valid);

/*
 * Add a gap between stretches. Adjacent gaps merge, and keep the first cause.
 */
bool slicer_add_gap(struct slicer *slicer, const char *cause, uint64_t lost);
