/* From the addresses that a thread ran through to a flow's slices and moves. */
#pragma once

#include "perf/pt/slice_owners.h"

struct slicer {
	struct flow *flow;
	struct functions *functions;
	const struct function *switcher;
	const struct aux_stream *stream;

	/* Code here changes nothing but the count, if it comes by a jump. */
	uint64_t quiet_start, quiet_size;
	enum move_kind how; /* the next address is come to */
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
	} sure;
};

/* These return false if the flow is full, or for lack of memory. */
bool slicer_arrive(struct slicer *slicer, uint64_t address);

static inline bool slicer_run(struct slicer *slicer, uint64_t address,
			      unsigned instructions)
{
	if ((slicer->how != MOVE_JUMP ||
	     address - slicer->quiet_start >= slicer->quiet_size) &&
	    !slicer_arrive(slicer, address))
		return false;
	slicer->instructions += instructions;
	return true;
}

/* A synchronisation point has been passed, at TIME. */
void slicer_set_time(struct slicer *slicer, uint64_t time);

/* An unbroken stretch begins, and ends. Unless SOUND, its end is dropped. */
void slicer_begin(struct slicer *slicer);
void slicer_end(struct slicer *slicer, bool sound);

/* Between two stretches. Gaps that touch become one, with the first cause. */
bool slicer_add_gap(struct slicer *slicer, const char *cause, uint64_t lost);
