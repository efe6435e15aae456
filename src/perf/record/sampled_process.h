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
	bool is_ours; /* the view's, whose target is only lent */
};

/*
 * Process PID, or NULL for lack of memory. Its target is the LENT one, or else
 * its own if it MAY_OPEN that.
 */
struct sampled_process *sampled_new(int pid, struct target *lent,
				    bool may_open);
void sampled_free(void *pointer);

/*
 * Unwind the copy in SAMPLE, which has registers of the ABI of PROCESS's
 * target. BOUNDS and START are of its coroutine, or 0. NULL means no memory.
 */
const struct stack *sampled_unwind(struct sampled_process *process,
				   const struct sample *sample,
				   const struct stack_bounds *bounds,
				   uint64_t start, bool *truncated);
