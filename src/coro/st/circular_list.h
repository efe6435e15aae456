/* A bounded walk of one of State Threads' circular, doubly linked lists. */
#pragma once

#include "inferior/target.h"

/* Far more than memory allows in practice, at one page of stack each. */
enum { LIST_LENGTH_MAX = 1 << 24 };

enum list_direction {
	LIST_FORWARD,
	LIST_BACKWARD,
};

struct list_walk {
	struct target *target;
	enum list_direction direction;
	uint64_t head;
	uint64_t at; /* the last sound link */
	size_t count;
	bool broken; /* the walk ended before it was back at the head */
	unsigned below, above; /* what to read ahead around each link */
	bool crossed;	       /* it has crossed a half-made link */
};

static inline struct list_walk list_walk_start(struct target *target,
					       uint64_t head,
					       enum list_direction direction)
{
	return (struct list_walk){ .target = target,
				   .direction = direction,
				   .head = head,
				   .at = head };
}

/*
 * Move LIST->at to the next link, if that points back to this one. This rule
 * makes an endless loop impossible, since a link points back to only one other.
 */
bool list_walk_next(struct list_walk *list);

/*
 * Continue a broken LIST past one link that is half inserted or half removed.
 * That link may or may not be visited. This works only once for each walk.
 */
bool list_walk_cross_half_link(struct list_walk *list);
