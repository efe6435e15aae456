/* Reading schedulers and single coroutines while the process runs. See st/. */
#pragma once

#include "coro/snapshot.h"

/*
 * What is needed to read one scheduler often. It bypasses the target's cache.
 */
struct scheduler_probe {
	const struct runtime *runtime;
	uint64_t address, idle;
	uint64_t current_at; /* the variable for the running coroutine, or 0 */
	uint64_t idle_sp;    /* 0 if the clock tells when it looks for events */
	uint64_t idle_clock, idle_round; /* when it was last seen idle */
	unsigned misses; /* new clocks in a row with the same round */
};

struct scheduler_reading {
	uint64_t current; /* the running coroutine; 0 if that is unknown */
	uint64_t clock;
	uint64_t round; /* it changes each time that it looks for events */
};

/* RUNTIME must outlive the probe, and need not have its schedulers. */
struct scheduler_probe scheduler_probe_new(const struct runtime *runtime,
					   const struct scheduler *scheduler);

/* Any one thread may call these two. False if the scheduler is gone. */
bool scheduler_probe_read(struct scheduler_probe *probe,
			  struct scheduler_reading *out);

/* The start function and argument, which tell the users of one stack apart. */
bool coro_read_task_now(const struct runtime *runtime, uint64_t address,
			uint64_t *start, uint64_t *arg);

enum coro_presence {
	CORO_IS_PARKED,
	CORO_IS_ON_CPU,
	CORO_IS_GONE, /* it has exited, or never held still */
};

/*
 * Read CORO again, of which only the address and the scheduler must be set. A
 * parked one gets its frames and descriptors; any other has no frames.
 */
enum coro_presence coro_read_again(struct snapshot *snapshot,
				   struct coro *coro);

/*
 * Give CORO, which has been read, the frames that start at REGS. STACK is a
 * copy from their sp upward. False if that is not CORO's stack.
 */
bool coro_unwind_copy(struct snapshot *snapshot, struct coro *coro,
		      const struct regs *regs, struct target_window stack);
