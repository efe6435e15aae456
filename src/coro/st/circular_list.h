/* A bounded walk of one of State Threads' circular, doubly linked lists. */
#pragma once

#include "inferior/target.h"

/* Far more than memory allows in practice, at one page of stack each. */
enum {
	RING_MAX = 1 << 24
};

enum ring_direction {
	RING_FORWARD,
	RING_BACKWARD,
};

struct ring {
	struct target *target;
	enum ring_direction direction;
	uint64_t head;
	uint64_t at; /* the last sound link */
	size_t count;
	bool broken; /* the walk ended before it was back at the head */
	unsigned below, above; /* what to read ahead around each link */
	bool crossed;	       /* a half-made link */
};

static inline struct ring ring_start(struct target *target, uint64_t head,
				     enum ring_direction direction)
{
	return (struct ring){ .target = target,
			      .direction = direction,
			      .head = head,
			      .at = head };
}

/*
 * Move RING->at to the next link, if that points back to this one. The rule
 * makes a cycle impossible, since a link points back to only one other.
 */
bool ring_next(struct ring *ring);

/*
 * Go on as ring_next does, if RING is broken only by a link that is half
 * inserted or half removed. That may or may not be visited. It works once.
 */
bool ring_cross_half_link(struct ring *ring);
