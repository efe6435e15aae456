/* A process that samples come from, and the unwinding of their stacks. */
#pragma once

#include "perf/collector/sample.h"
#include "unwind/stacks.h"

struct sampled_process {
	char name[16];
	struct target *target; /* NULL if it cannot be read */
	struct site_cache sites;
	struct stack_pool stacks;
	struct trace trace; /* of the last sample */
	struct warnings warnings;
	bool is_ours; /* it is the view's process, and TARGET is borrowed */
};

/*
 * Describe process PID, or return NULL for lack of memory. It uses the BORROWED
 * target. If that is NULL and MAY_OPEN is set, it opens its own.
 */
struct sampled_process *sampled_new(int pid, struct target *borrowed,
				    bool may_open);
void sampled_free(void *pointer);

/*
 * Unwind SAMPLE's copy of its stack. Its registers must be of the ABI of
 * PROCESS. BOUNDS and START describe its coroutine, or are 0. NULL means no
 * memory.
 */
const struct stack *sampled_unwind(struct sampled_process *process,
				   const struct sample *sample,
				   const struct stack_bounds *bounds,
				   uint64_t start, bool *truncated);
