/*
 * The AUX data that Intel PT or Arm SPE wrote for each thread, with the times
 * at which that thread switched coroutines.
 */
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
	uint64_t overwritten; /* how many earlier bytes the ring lost */
	struct text bytes;    /* with AUX_HISTORY_GAP where some were lost */
	ARRAY(struct switch_mark) marks;
};

/* A zeroed one is empty. */
struct aux_streams {
	ARRAY(struct aux_stream) list;
};

void aux_streams_fini(struct aux_streams *streams);

/* Add an empty stream, or return NULL. Earlier streams may move. */
struct aux_stream *aux_streams_add(struct aux_streams *streams, int tid);

/*
 * Copy TABLE's AUX histories. They are in VIEW's target, or in our own memory
 * if IN_OUR_MEMORY. VIEW also tells which coroutine ran before the first
 * switch.
 */
bool aux_streams_copy(struct aux_streams *streams, const struct table *table,
		      struct view *view, bool in_our_memory, struct error *err);

/*
 * A stream with no switches is attributed to the coroutine that was running in
 * that view. If the program was not stopped, it may have switched before
 * tracing began. So keep that coroutine only if it also runs in the LATER view.
 */
void aux_streams_confirm(struct aux_streams *streams, const struct view *later);

/* The last mark at or before TIME. NULL if the next mark may have been lost. */
const struct switch_mark *stream_mark_at(const struct aux_stream *stream,
					 uint64_t time);

/* The coroutine that switch NUMBER led to, or 0. */
uint64_t stream_coroutine_after(const struct aux_stream *stream,
				uint64_t number);

/* The number of bytes from OFFSET to the next gap, or to the end. */
size_t stream_bytes_before_gap(const struct aux_stream *stream, size_t offset);
