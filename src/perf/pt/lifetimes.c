#include "perf/pt/lifetimes.h"

/* A new coroutine's context was saved by its creator. */
static bool is_birth(const struct flow *flow, const struct slice *slice)
{
	return slice > flow->slices.items && !slice[-1].gap &&
	       slice[-1].tid == slice->tid &&
	       symbol_name_is(flow->moves.items[slice->first_move].to->name,
			      "st_thread_create");
}

static const char *find_start(const struct flow *flow,
			      const struct slice *slice)
{
	for (size_t i = 1; i < slice->move_count; i++) {
		const char *name =
			flow->moves.items[slice->first_move + i].to->name;

		if (symbol_name_is(name, "_st_idle_thread_start"))
			return coro_kind_name(CORO_IDLE);
		if (!runtime_owns_function(name) && !string_starts(name, "__"))
			return name;
	}
	return NULL;
}

static bool add_life(struct flow *flow, struct slice *slice, bool born)
{
	struct life *life = malloc(sizeof(*life));

	if (!life || !array_add(&flow->lives, life)) {
		free(life);
		return false;
	}
	*life = (struct life){ .address = slice->coroutine,
			       .start = born ? find_start(flow, slice) : NULL,
			       .number = flow->lives.count,
			       .born = born };
	slice->life = life;
	return true;
}

/* False means no memory. */
static bool name_from_roster(struct life *life, const struct capture *capture,
			     struct functions *functions)
{
	const struct member *member =
		array_floor(&capture->roster, life->address);

	if (!member || member->address != life->address || life->born ||
	    (life->replaced && capture->roster_is_late))
		return true;

	const struct function *start = functions_at(functions, member->start);

	if (member->kind != CORO_USER)
		life->start = coro_kind_name(member->kind);
	else if (start && start->start == member->start)
		life->start = start->name;
	return start != NULL;
}

bool lifetimes_find(struct flow *flow, const struct capture *capture,
		    struct functions *functions)
{
	struct map latest = { 0 };
	bool ok = true;

	array_each (slice, &flow->slices) {
		if (!ok || slice->gap)
			continue;

		bool born = slice->coroutine && is_birth(flow, slice);

		slice->life = map_get(&latest, slice->coroutine);
		if (slice->life && born)
			slice->life->replaced = true;
		if (!slice->life || born)
			ok = add_life(flow, slice, born) &&
			     map_put(&latest, slice->coroutine, slice->life);
	}
	map_fini(&latest, NULL);
	array_each (life, &flow->lives)
		ok = ok && name_from_roster(*life, capture, functions);
	return ok;
}
