#include "perf/pt/slice_owners.h"

/* A slice's index plus SHIFT is the number of the switch that began it. */
static void set_owners(struct flow *flow, const struct aux_stream *stream,
		       size_t first, size_t end, uint64_t shift)
{
	for (size_t i = first; i < end && i < flow->slices.count; i++)
		flow->slices.items[i].coroutine =
			stream_coroutine_after(stream, i + shift);
}

void slice_owners_find(struct flow *flow, size_t first,
		       const struct aux_stream *stream,
		       const struct timestamp *timestamps, size_t count)
{
	bool has_shift = false;
	uint64_t shift = 0;

	for (size_t i = 0; i < count; i++) {
		const struct timestamp *timestamp = &timestamps[i];
		const struct switch_mark *mark =
			stream_mark_at(stream, timestamp->time);

		if (!mark)
			continue;

		/*
		 * The slices between two timestamps that disagree stay unknown.
		 */
		if (has_shift && shift != mark->number - timestamp->slice)
			first = timestamp->slice + 1;
		has_shift = true;
		shift = mark->number - timestamp->slice;
		set_owners(flow, stream, first, timestamp->slice, shift);
		if (first < timestamp->slice)
			first = timestamp->slice;
	}
	if (has_shift)
		set_owners(flow, stream, first, SIZE_MAX, shift);
}
