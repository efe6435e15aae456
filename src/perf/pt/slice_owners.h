/*
 * Whose each slice is. The switches in an unbroken trace are the stream's marks
 * in order, so one timestamp tells which mark is which, and the next checks it.
 */
#pragma once

#include "perf/pt/flow.h"

/* The trace gave TIME in the slice at this index. */
struct timestamp {
	size_t slice;
	uint64_t time;
};

/* Name FLOW's slices from FIRST on, which have no gap among them. */
void slice_owners_find(struct flow *flow, size_t first,
		       const struct aux_stream *stream,
		       const struct timestamp *timestamps, size_t count);
