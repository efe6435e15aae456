/* Which coroutine or OS thread owns an address, and which of its frames. */
#pragma once

#include "coro/snapshot.h"

/* Memory from LOW to HIGH. What lies outside LIVE_LOW to LIVE_HIGH is stale. */
struct stack_region {
	uint64_t low, high;
	uint64_t live_low, live_high;
	struct coro *coro; /* these are NULL where they do not apply */
	const struct os_thread *thread;
	bool of_os; /* a thread's own stack, whose lower end is not recorded */
	uint64_t gap; /* of such a one, where there is known to be no memory */
	bool is_tls;
};

struct stack_map {
	struct snapshot *snapshot;	    /* it may have no coroutines */
	ARRAY(struct stack_region) coros;   /* ordered as in its index */
	ARRAY(struct stack_region) regions; /* all others, by address */
	const struct stack_region *traced;  /* whose frames the snapshot has */
};

/* MAP needs stack_map_fini after a failure too. */
bool stack_map_init(struct stack_map *map, struct snapshot *snapshot,
		    struct error *err);
void stack_map_fini(struct stack_map *map);

/* These give NULL if there is none. */
const struct stack_region *stack_map_at(const struct stack_map *map,
					uint64_t address);

/* The OS stack that reaches down to ADDRESS, which nothing else claims. */
const struct stack_region *stack_map_above(struct stack_map *map,
					   uint64_t address);

/* Leave REGION's frames in the snapshot's trace. False means no memory. */
bool stack_map_unwind(struct stack_map *map, const struct stack_region *region);
