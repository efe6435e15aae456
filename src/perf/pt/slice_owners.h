/*
 * Finds the coroutine of each slice. In a trace without gaps, the switches
 * match the stream's marks in order. So one timestamp tells which mark belongs
 * to which switch, and each later timestamp checks that.
 */
#pragma once

#include "perf/pt/flow.h"

/* The trace gave TIME in the slice at this index. */
struct timestamp {
	size_t slice;
	uint64_t time;
};

/* Set the coroutine of FLOW's slices from FIRST on. None of them is a gap. */
void slice_owners_find(struct flow *flow, size_t first,
		       const struct aux_stream *stream,
		       const struct timestamp *timestamps, size_t count);
