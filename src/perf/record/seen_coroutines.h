/* The coroutines that a recording has met, which may come and go. */
#pragma once

#include "perf/collector/stack_shape.h"
#include "perf/window/owners.h"

struct recorded_coroutine {
	struct shape shape;
	enum coro_kind kind;
	int tid;
	bool ended;
	uint64_t last_sp; /* at its exit */
	uint64_t samples;
};

/* A zeroed one is empty, and knows only what samples tell. */
struct seen_coroutines {
	struct plan_runtime runtime;
	struct owners owners;  /* from before the window */
	struct map by_address; /* the latest at each */
	ARRAY(void *) list;
};

void seen_coroutines_fini(struct seen_coroutines *seen);

/* Whose stack SAMPLE is of: by the struct in its copy, or by the owners. */
bool seen_coroutines_identify(struct seen_coroutines *seen,
			      const struct sample *sample,
			      struct recorded_coroutine *out,
			      struct stack_bounds *bounds);

/* The lasting record of what was SEEN at SP. NULL means no memory. */
struct recorded_coroutine *
seen_coroutines_keep(struct seen_coroutines *seen,
		     const struct recorded_coroutine *candidate, uint64_t sp);

/* The coroutine SHAPE is exiting. False means no memory. */
bool seen_coroutines_note_exit(struct seen_coroutines *seen,
			       const struct sample *sample,
			       const struct shape *shape);

/* At the end: put the busiest first, and drop those that have no samples. */
void seen_coroutines_rank(struct seen_coroutines *seen);
