/*
 * A decoded trace. It is built in three steps. The decoder cuts the trace into
 * slices, and notes each move between functions. Then each slice gets its
 * coroutine. Last, the moves are replayed on that coroutine's stack, which
 * gives the trees of calls.
 */
#pragma once

#include "perf/pt/capture.h"
#include "perf/pt/functions.h"

enum {
	FLOW_ITEMS_MAX = 1 << 24 /* of moves, and of calls */
};

enum move_kind {
	MOVE_JUMP,
	MOVE_CALL,
	MOVE_RETURN,
	MOVE_RESUME,  /* the first of a slice */
	MOVE_SIGNAL,  /* from the kernel into a handler */
	MOVE_REENTER, /* from the kernel to anywhere else */
};

/* Control passes to a function. */
struct move {
	const struct function *to;
	uint64_t at : 56; /* instructions so far in its slice */
	uint64_t kind : 7;
	uint64_t to_start : 1;
};

/* One coroutine, from creation to exit. A later one may reuse its address. */
struct lifetime {
	uint64_t address;  /* 0 if it is unknown */
	const char *start; /* `main`, `idle` or a function; NULL if unknown */
	size_t number;	   /* from 1, in the order of first running */
	bool created;	   /* it was created within the trace */
	bool replaced;	   /* a later coroutine took its address */
};

/* The part of a function call that lies within one slice. */
struct call {
	const struct function *function;
	uint64_t at;	       /* instructions before it in its slice */
	uint64_t instructions; /* including those of its callees */
	uint32_t depth;
	bool resumed; /* it was called before this slice */
	bool jumped; /* it replaced the function before it, as in a tail call */
};

/* What a coroutine ran between two switches; or else a gap in the trace. */
struct slice {
	int tid;
	const char *gap; /* the cause of a gap; NULL for other slices */
	uint64_t lost;	 /* a gap's size in bytes, or 0 if that is unknown */

	uint64_t coroutine; /* 0 if it is unknown */
	struct lifetime *lifetime;
	uint64_t instructions;
	size_t first_move, move_count;
	size_t first_call, call_count; /* callers before their callees */
};

/* A zeroed one is empty. */
struct flow {
	ARRAY(struct slice) slices; /* thread by thread */
	ARRAY(struct move) moves;
	ARRAY(struct call) calls;
	ARRAY(void *) lifetimes;
};

void flow_fini(struct flow *flow);

/* Keep only the first COUNT slices of each thread, and the gaps among them. */
void flow_keep_first(struct flow *flow, uint64_t count);

/* The name of SLICE's coroutine, such as `0x7f4444ce0e30 worker`. */
void flow_write_coroutine(const struct slice *slice, struct text *out);
