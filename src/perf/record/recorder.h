/*
 * Records samples with their stacks. Each is unwound as it arrives, on the
 * collector's thread, so memory grows with the number of distinct stacks, not
 * with time. No other thread may use debug information until the collector
 * stops.
 */
#pragma once

#include "base/text.h"
#include "perf/record/sampled_process.h"
#include "perf/record/seen_coroutines.h"
#include "perf/window/outside.h"
#include "perf/window/target_view.h"

enum {
	/* bytes of stack: the most that perf copies */
	RECORDER_COPY_MAX = 65528,
	RECORDER_RAW_MAX = 1000000,
	RECORDER_PROCESSES_MAX = 1024,
};

/* The samples of one event that have the same frames. */
struct recorded_stack {
	struct recorded_stack *next; /* with the same hash */
	struct sampled_process *process;
	const struct stack *user; /* NULL if there are none */
	bool truncated;
	unsigned event;
	uint64_t count, weight;
	size_t kernel_depth;
	uint64_t kernel[]; /* innermost first */
};

struct recorded_sample {
	const struct recorded_stack *stack;
	const struct recorded_coroutine *coroutine; /* may be NULL */
	uint64_t time, period;
	int pid, tid;
	unsigned cpu;
	size_t raw_at, raw_size; /* in the recorder's RAW */
};

struct recorder {
	/* first, because the callbacks get its address */
	struct outside outside;
	struct view *view;
	const struct arch *arch;
	struct seen_coroutines seen;
	const struct map
		*chosen; /* if set, keep only these coroutines, by address */

	struct map processes, stacks_by_hash;
	ARRAY(void *) stacks;
	uint64_t sample_count, truncated_count;

	bool keeps_samples; /* for --raw */
	ARRAY(struct recorded_sample) samples;
	struct text raw;
};

/*
 * Prepare a zeroed RECORDER for VIEW. PLAN already has its target, and gets the
 * registers and the stack size to sample. Call recorder_fini even after a
 * failure.
 */
bool recorder_init(struct recorder *recorder, struct view *view,
		   struct plan *plan, struct error *err);
void recorder_fini(struct recorder *recorder);

/*
 * Count a SAMPLE of the view's process that has a PC but no stack. CORO's
 * address is 0 if it is unknown. The collector must have stopped. NULL means no
 * memory.
 */
const struct recorded_stack *recorder_add_pc(struct recorder *recorder,
					     struct sample sample, uint64_t pc,
					     const struct coro *coro);

/* The same with the frames USER, which must outlive the recorder. */
const struct recorded_stack *recorder_add_stack(struct recorder *recorder,
						const struct sample *sample,
						const struct stack *user,
						const struct coro *coro);
