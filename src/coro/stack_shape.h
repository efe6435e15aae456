/*
 * Recognising a coroutine in a copy of its stack. State Threads puts its struct
 * at the top, and its private_data points just past that.
 */
#pragma once

#include "perf/collector/plan.h"
#include "perf/collector/sample.h"

struct shape {
	uint64_t address, start, arg;
	uint64_t record; /* its _st_stack_t */
	uint64_t top;	 /* of its stack */
};

/*
 * Find the coroutine whose stack SAMPLE has copied. Where RUNTIME lacks the
 * layout, this learns it from the first that its process confirms.
 */
bool shape_find(struct plan_runtime *runtime, const struct sample *sample,
		struct shape *out);

/* The size of SHAPE's stack in process PID; 0 if its record has been freed. */
uint64_t shape_stack_size(const struct plan_runtime *runtime, int pid,
			  const struct shape *shape);
