/* The coroutines seen in a recording. Several may use one address in turn. */
#pragma once

#include "coro/snapshot.h"
#include "perf/collector/sample.h"

struct recorded_coroutine {
	struct shape shape;
	enum coro_kind kind;
	int tid;
	bool ended;
	uint64_t last_sp; /* at its exit */
	uint64_t samples;
};

/* A zeroed one is empty. */
struct seen_coroutines {
	struct shape_layout layout;
	struct snapshot *snapshot; /* from before the recording; may be NULL */
	struct map by_address;	   /* the latest coroutine at each address */
	ARRAY(void *) list;
};

void seen_coroutines_fini(struct seen_coroutines *seen);

/*
 * Find SAMPLE's coroutine: from the coroutine's struct in the copy of the
 * stack, or else from the snapshot. False if it is unknown.
 */
bool seen_coroutines_identify(struct seen_coroutines *seen,
			      const struct sample *sample,
			      struct recorded_coroutine *out,
			      struct stack_bounds *bounds);

/* Find or add the record of CANDIDATE, sampled at SP. NULL means no memory. */
struct recorded_coroutine *
seen_coroutines_keep(struct seen_coroutines *seen,
		     const struct recorded_coroutine *candidate, uint64_t sp);

/* Note that the coroutine SHAPE is exiting. */
void seen_coroutines_note_exit(struct seen_coroutines *seen,
			       const struct sample *sample,
			       const struct shape *shape);

/* At the end: put the busiest first, and drop those that have no samples. */
void seen_coroutines_rank(struct seen_coroutines *seen);
