/*
 * A stop can fall on any instruction, even in the middle of a change by State
 * Threads: one link is half made, or one coroutine is between two queues. That
 * is not damage. We check for it only when something looks wrong.
 */
#pragma once

#include "coro/integrity.h"
#include "coro/st/circular_list.h"

/* As list_walk_next, but allow for a SCHEDULER that is mid-change. */
static inline bool scheduler_list_next(struct snapshot *snapshot,
				       struct scheduler *scheduler,
				       struct list_walk *list)
{
	return list_walk_next(list) ||
	       (list->broken && scheduler_is_mid_change(snapshot, scheduler) &&
		list_walk_cross_half_link(list));
}
