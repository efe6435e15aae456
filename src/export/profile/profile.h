/* Weighted call stacks, from samples or from parked coroutines. */
#pragma once

#include "base/array.h"
#include "base/map.h"
#include "base/text.h"

enum { PROFILE_KINDS_MAX = 32 };

/* Any string may be NULL, and may hold any bytes. */
struct profile_frame {
	uint64_t pc; /* 0 for a frame that is only a label */
	const char *function, *file;
	const char *module; /* its path */
	uint64_t offset;    /* PC as an address in that file */
	unsigned line;
	bool inlined; /* it is inlined into the next frame */
	bool signal;  /* the kernel's frame under a signal handler */
	bool kernel;
};

/* What the stacks measure: a perf event, or coroutines. */
struct profile_kind {
	const char *name;
	const char *unit; /* as pprof has them: `count`, `nanoseconds` */
};

struct profile_stack {
	unsigned kind;
	uint64_t count;	 /* of samples or coroutines */
	uint64_t weight; /* in the kind's unit */
	size_t depth;
	const struct profile_frame **frames; /* innermost first */
	struct profile_stack *next;	     /* with the same hash */
};

/* A zeroed one is empty. It keeps its own copy of what is added to it. */
struct profile {
	const char *title;   /* not copied, nor are the strings in KINDS */
	const char *counted; /* a singular noun; NULL for `sample` */
	uint64_t duration_ns;
	struct profile_kind kinds[PROFILE_KINDS_MAX];
	unsigned kind_count;
	ARRAY(void *) stacks; /* of struct profile_stack */

	struct map frames_by_hash, stacks_by_hash, strings_by_hash;
};

void profile_fini(struct profile *profile);

/* A copy of FRAME, shared by all equal frames. NULL means no memory. */
const struct profile_frame *profile_intern(struct profile *profile,
					   const struct profile_frame *frame);

/* Add to the stack of these interned FRAMES. False means no memory. */
bool profile_add(struct profile *profile, unsigned kind,
		 const struct profile_frame *const *frames, size_t depth,
		 uint64_t count, uint64_t weight);

/* Put the stacks in order: by kind, then largest count first. */
void profile_sort(struct profile *profile);

/*
 * Add FRAME's printable name: its function, or `module+0xOFFSET`, or its pc. A
 * signal frame has the name that GDB gives it.
 */
void profile_write_name(const struct profile_frame *frame, struct text *out);

/*
 * Each adds a whole file to OUT, which is incomplete if no_memory_check fails.
 * The first two show the counts, and pprof has the weights.
 */
void profile_write_folded(const struct profile *profile, struct text *out);
void profile_write_svg(const struct profile *profile, struct text *out);
void profile_write_pprof(const struct profile *profile, struct text *out);
