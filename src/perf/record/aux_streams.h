/* What a device has written about each thread, and who ran there when. */
#pragma once

#include "base/text.h"
#include "perf/collector/aux_history.h"
#include "perf/window/target_view.h"

/* From TIME on, the thread ran COROUTINE, which is 0 if it is unknown. */
struct switch_mark {
	uint64_t time;
	uint64_t number; /* of the switch; 0 for the beginning */
	uint64_t coroutine;
};

struct aux_stream {
	int tid;
	uint64_t overwritten; /* how many bytes came before these */
	struct text bytes;    /* with AUX_HISTORY_GAP where some were lost */
	ARRAY(struct switch_mark) marks;
};

/* A zeroed one is empty. */
struct aux_streams {
	ARRAY(struct aux_stream) list;
};

void aux_streams_fini(struct aux_streams *streams);

/* A new, empty one, or NULL. Earlier ones may move. */
struct aux_stream *aux_streams_add(struct aux_streams *streams, int tid);

/*
 * Copy out TABLE's reels, which are in VIEW's target or, if they are OURS, in
 * our own memory. VIEW also names the coroutine that ran first.
 */
bool aux_streams_copy(struct aux_streams *streams, const struct table *table,
		      struct view *view, bool ours, struct error *err);

/*
 * A program that ran on from that view may have switched before the marks
 * began. Where there are none, keep a name only if a LATER view has it too.
 */
void aux_streams_confirm(struct aux_streams *streams, const struct view *later);

/* The last mark up to TIME; NULL if a later one may have been lost. */
const struct switch_mark *stream_mark_at(const struct aux_stream *stream,
					 uint64_t time);

/* The coroutine that switch NUMBER led to, or 0. */
uint64_t stream_coroutine_after(const struct aux_stream *stream,
				uint64_t number);

/* How many of the bytes from OFFSET on come before the next gap, or the end. */
size_t stream_bytes_before_gap(const struct aux_stream *stream, size_t offset);
