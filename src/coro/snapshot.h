/* Every coroutine of a target at one moment. A command answers from one. */
#pragma once

#include "coro/coro.h"

/* What to read beyond the states. */
enum snapshot_detail {
	SNAPSHOT_STACKS = 1,
	SNAPSHOT_WAITS = 2,
};

struct snapshot {
	struct runtime runtime;
	ARRAY(struct coro) coros; /* by scheduler, then by age or address */
	ARRAY(int) fds;
	unsigned detail;
	struct site_cache sites;
	struct stack_pool stacks;
	struct trace trace; /* of the last coroutine that was unwound */
};

/* SNAPSHOT needs snapshot_fini after a failure too. */
bool snapshot_init(struct snapshot *snapshot, struct target *target,
		   unsigned detail, struct error *err);
void snapshot_fini(struct snapshot *snapshot);

/* Append CORO as one of SCHEDULER's, unwinding it if stacks are wanted. */
bool snapshot_add(struct snapshot *snapshot, struct scheduler *scheduler,
		  const struct coro *coro, struct error *err);

/* Ids count from 1. */
static inline size_t snapshot_id(const struct snapshot *snapshot,
				 const struct coro *coro)
{
	return coro - snapshot->coros.items + 1;
}

static inline const struct scheduler *
snapshot_scheduler(const struct snapshot *snapshot, const struct coro *coro)
{
	return &snapshot->runtime.schedulers.items[coro->scheduler];
}

/*
 * The coroutine whose struct or stack holds ADDRESS, or NULL. The stacks of
 * main coroutines, whose extent is not recorded, are left out.
 */
struct coro *snapshot_coro_at(struct snapshot *snapshot, uint64_t address);
