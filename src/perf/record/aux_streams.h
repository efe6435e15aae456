/* What a device has written about each thread, and who ran there when. */
#pragma once

#include "base/text.h"
#include "perf/collector/aux_history.h"
#include "perf/window/target_view.h"

/* From TIME on, the thread ran COROUTINE, which is 0 if it is unknown. */
struct mark {
	uint64_t time;
	uint64_t number; /* of the switch; 0 for the beginning */
	uint64_t coroutine;
};

struct stream {
	int tid;
	uint64_t overwritten; /* how many bytes came before these */
	struct text bytes;    /* with AUX_HISTORY_GAP where some were lost */
	ARRAY(struct mark) marks;
};

/* A zeroed one is empty. */
struct streams {
	ARRAY(struct stream) list;
};

void streams_fini(struct streams *streams);

/* A new, empty one, or NULL. Earlier ones may move. */
struct stream *streams_add(struct streams *streams, int tid);

/*
 * Copy out TABLE's reels, which are in VIEW's target or, if they are OURS, in
 * our own memory. VIEW also names the coroutine that ran first.
 */
bool streams_copy(struct streams *streams, const struct table *table,
		  struct view *view, bool ours, struct error *err);

/*
 * A program that ran on from that view may have switched before the marks
 * began. Where there are none, keep a name only if a LATER view has it too.
 */
void streams_confirm(struct streams *streams, const struct view *later);

/* The last mark up to TIME; NULL if a later one may have been lost. */
const struct mark *stream_mark_at(const struct stream *stream, uint64_t time);

/* The coroutine that switch NUMBER led to, or 0. */
uint64_t stream_coroutine_after(const struct stream *stream, uint64_t number);

/* How many of the bytes from OFFSET on come before the next gap, or the end. */
size_t stream_unbroken(const struct stream *stream, size_t offset);
