/*
 * A stop can fall on any instruction, also where State Threads is midway
 * through a change: one link is half made, or one coroutine is between two
 * queues. That is no damage. It is worked out only when something looks wrong.
 */
#pragma once

#include "coro/integrity.h"
#include "coro/st/circular_list.h"

/* As ring_next, but cross one half-made link if SCHEDULER is midway. */
static inline bool midway_ring_next(struct snapshot *snapshot,
				    struct scheduler *scheduler,
				    struct ring *ring)
{
	return ring_next(ring) ||
	       (ring->broken && scheduler_is_mid_change(snapshot, scheduler) &&
		ring_cross_half_link(ring));
}
