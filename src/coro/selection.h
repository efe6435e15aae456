/* Some of a snapshot's coroutines, in some order. */
#pragma once

#include "coro/snapshot.h"

struct selection {
	struct snapshot *snapshot; /* with stacks */
	ARRAY(size_t) ids;
};

static inline void selection_fini(struct selection *chosen)
{
	array_fini(&chosen->ids);
}

static inline bool selection_add_all(struct selection *chosen,
				     struct error *err)
{
	for (size_t id = 1; id <= chosen->snapshot->coros.count; id++)
		if (!array_add(&chosen->ids, id))
			return error_no_memory(err);
	return true;
}

static inline const struct coro *selection_coro(const struct selection *chosen,
						size_t id)
{
	return &chosen->snapshot->coros.items[id - 1];
}
