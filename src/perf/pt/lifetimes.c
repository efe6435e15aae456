#include "perf/pt/lifetimes.h"

/* A new coroutine first runs where its creator saved its context. */
static bool is_new_coroutine(const struct flow *flow, const struct slice *slice)
{
	return slice > flow->slices.items && !slice[-1].gap &&
	       slice[-1].tid == slice->tid &&
	       symbol_name_is(flow->moves.items[slice->first_move].to->name,
			      coro_functions[FUNCTION_CREATE]);
}

static const char *find_start(const struct flow *flow,
			      const struct slice *slice)
{
	for (size_t i = 1; i < slice->move_count; i++) {
		const char *name =
			flow->moves.items[slice->first_move + i].to->name;

		if (symbol_name_is(name, coro_functions[FUNCTION_IDLE]))
			return coro_kind_name(CORO_IDLE);
		if (!runtime_owns_function(name) && !string_starts(name, "__"))
			return name;
	}
	return NULL;
}

static bool add_lifetime(struct flow *flow, struct slice *slice, bool created)
{
	struct lifetime *lifetime = malloc(sizeof(*lifetime));

	if (!lifetime || !array_add(&flow->lifetimes, lifetime)) {
		free(lifetime);
		return false;
	}
	*lifetime =
		(struct lifetime){ .address = slice->coroutine,
				   .start = created ? find_start(flow, slice)
						    : NULL,
				   .number = flow->lifetimes.count,
				   .created = created };
	slice->lifetime = lifetime;
	return true;
}

/* Take the start function from the snapshot, if that has the same coroutine. */
static bool name_from_list(struct lifetime *lifetime,
			   const struct capture *capture,
			   struct functions *functions)
{
	const struct known_coroutine *known =
		array_floor(&capture->coroutines, lifetime->address);

	if (!known || known->address != lifetime->address ||
	    lifetime->created ||
	    (lifetime->replaced && capture->listed_after_trace))
		return true;

	const struct function *start = functions_at(functions, known->start);

	if (known->kind != CORO_USER)
		lifetime->start = coro_kind_name(known->kind);
	else if (start && start->start == known->start)
		lifetime->start = start->name;
	return start != NULL;
}

bool lifetimes_find(struct flow *flow, const struct capture *capture,
		    struct functions *functions, struct error *err)
{
	struct map latest = { 0 };
	bool ok = true;

	array_each (slice, &flow->slices) {
		if (!ok || slice->gap)
			continue;

		bool created =
			slice->coroutine && is_new_coroutine(flow, slice);

		slice->lifetime = map_get(&latest, slice->coroutine);
		if (slice->lifetime && created)
			slice->lifetime->replaced = true;
		if (!slice->lifetime || created)
			ok = add_lifetime(flow, slice, created) &&
			     map_put(&latest, slice->coroutine,
				     slice->lifetime);
	}
	map_fini(&latest, NULL);
	array_each (lifetime, &flow->lifetimes)
		ok = ok && name_from_list(*lifetime, capture, functions);
	return ok || error_no_memory(err);
}
