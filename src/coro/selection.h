/* Some of a snapshot's coroutines, in some order. */
#pragma once

#include "coro/snapshot.h"

struct chosen {
	struct snapshot *snapshot; /* with stacks */
	ARRAY(size_t) ids;
};

static inline void chosen_fini(struct chosen *chosen)
{
	array_fini(&chosen->ids);
}

static inline const struct coro *chosen_coro(const struct chosen *chosen,
					     size_t id)
{
	return &chosen->snapshot->coros.items[id - 1];
}
