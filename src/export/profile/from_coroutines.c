#include "export/profile/from_coroutines.h"

#include "base/interrupt.h"
#include "export/profile/sites.h"

static bool add_sites(struct profile *profile, struct site *const *sites,
		      size_t depth, uint64_t count)
{
	struct profile_frames frames = { 0 };
	bool ok = true;

	for (size_t i = 0; ok && i < depth; i++)
		ok = profile_frames_of_site(profile, sites[i], &frames);
	ok = ok && profile_add(profile, 0, frames.list.items, frames.list.count,
			       count, count);
	array_fini(&frames.list);
	return ok;
}

/* Add each distinct stack once, with the count of all that share it. */
static bool add_coro(struct profile *profile, struct snapshot *snapshot,
		     const struct coro *coro, uint64_t *counts)
{
	const struct stack *stack = coro->stack;
	uint64_t count = counts[stack->number];

	if (coro->unstarted) {
		struct site *start = snapshot_site(snapshot, coro->start, true);

		return start && add_sites(profile, &start, 1, 1);
	}
	counts[stack->number] = 0;
	return !count || add_sites(profile, stack->sites, stack->depth, count);
}

bool profile_from_coroutines(const struct selection *chosen,
			     struct profile *profile, struct error *err)
{
	AUTO_FREE uint64_t *counts = calloc(
		chosen->snapshot->cache->stacks.count + 1, sizeof(*counts));

	if (!counts)
		return error_no_memory(err);
	profile->counted = "coroutine";
	profile->kinds[0] = (struct profile_kind){ "coroutines", "count" };
	profile->kind_count = 1;
	array_each (id, &chosen->ids) {
		const struct coro *coro = selection_coro(chosen, *id);

		counts[coro->stack->number] += !coro->unstarted;
	}
	array_each (id, &chosen->ids) {
		if (!interrupt_check(err))
			return false;
		if (!add_coro(profile, chosen->snapshot,
			      selection_coro(chosen, *id), counts))
			return error_no_memory(err);
	}
	profile_sort(profile);
	return true;
}
