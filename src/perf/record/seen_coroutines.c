#include "perf/record/seen_coroutines.h"

void seen_coroutines_fini(struct seen_coroutines *census)
{
	array_each (coroutine, &census->list)
		free(*coroutine);
	array_fini(&census->list);
	map_fini(&census->by_address, NULL);
	owners_fini(&census->owners);
}

bool seen_coroutines_identify(struct seen_coroutines *census,
			      const struct sample *sample,
			      struct recorded_coroutine *out,
			      struct stack_bounds *bounds)
{
	*out = (struct recorded_coroutine){ .tid = sample->tid };

	const struct owner *owner = owners_find(&census->owners, sample->sp, 1);

	if ((!owner || owner->coro->kind != CORO_MAIN) &&
	    shape_find(&census->runtime, sample, &out->shape)) {
		*bounds = (struct stack_bounds){
			sample->sp, coro_usual_base(out->shape.address),
			out->shape.top
		};
		if (owner && owner->coro->address == out->shape.address &&
		    owner->coro->start == out->shape.start)
			out->kind = owner->coro->kind;
		return true;
	}
	if (!owner)
		return false;

	const struct coro *coro = owner->coro;
	const struct recorded_coroutine *known =
		map_get(&census->by_address, coro->address);

	*bounds = owner->bounds;
	out->kind = coro->kind;
	out->shape = known ? known->shape
			   : (struct shape){ .address = coro->address,
					     .start = coro->start,
					     .arg = coro->arg };
	return !known || !known->ended;
}

struct recorded_coroutine *
seen_coroutines_keep(struct seen_coroutines *census,
		     const struct recorded_coroutine *seen, uint64_t sp)
{
	struct recorded_coroutine *known =
		map_get(&census->by_address, seen->shape.address);

	if (known && known->shape.start == seen->shape.start &&
	    known->shape.arg == seen->shape.arg &&
	    (!known->ended || known->last_sp == sp))
		return known;
	if (known)
		known->ended = true;
	known = malloc(sizeof(*known));
	if (!known || !array_add(&census->list, known)) {
		free(known);
		return NULL;
	}
	*known = *seen;
	return map_put(&census->by_address, seen->shape.address, known) ? known
									: NULL;
}

bool seen_coroutines_note_exit(struct seen_coroutines *census,
			       const struct sample *sample,
			       const struct shape *shape)
{
	struct recorded_coroutine seen = { .shape = *shape,
					   .tid = sample->tid };
	struct recorded_coroutine *known =
		map_get(&census->by_address, shape->address);

	/* One of the snapshot's must be known to have gone. */
	if (!known && owners_find(&census->owners, sample->sp, 1) &&
	    !(known = seen_coroutines_keep(census, &seen, sample->sp)))
		return false;
	if (known && !known->ended) {
		known->ended = true;
		known->last_sp = sample->sp;
	}
	return true;
}

static int busiest_first(const void *left, const void *right)
{
	const struct recorded_coroutine *a = *(void *const *)left;
	const struct recorded_coroutine *b = *(void *const *)right;

	return a->samples != b->samples
		       ? COMPARE(b->samples, a->samples)
		       : COMPARE(a->shape.address, b->shape.address);
}

void seen_coroutines_rank(struct seen_coroutines *census)
{
	array_sort(&census->list, busiest_first);
	map_fini(&census->by_address, NULL);
	for (; census->list.count; census->list.count--) {
		struct recorded_coroutine *last = *array_last(&census->list);

		if (last->samples)
			break;
		free(last);
	}
}
