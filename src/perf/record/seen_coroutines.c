#include "perf/record/seen_coroutines.h"

void seen_coroutines_fini(struct seen_coroutines *seen)
{
	array_fini_owned(&seen->list);
	map_fini(&seen->by_address, NULL);
}

bool seen_coroutines_identify(struct seen_coroutines *seen,
			      const struct sample *sample,
			      struct recorded_coroutine *out,
			      struct stack_bounds *bounds)
{
	*out = (struct recorded_coroutine){ .tid = sample->tid };

	const struct coro_extent *owner =
		snapshot_stack_owner(seen->snapshot, sample->sp, 1);

	if ((!owner || owner->coro->kind != CORO_MAIN) &&
	    sample_find_shape(sample, &seen->layout, &out->shape)) {
		*bounds = (struct stack_bounds){ sample->sp, out->shape.base,
						 out->shape.top };
		if (owner && owner->coro->address == out->shape.address &&
		    owner->coro->start == out->shape.start)
			out->kind = owner->coro->kind;
		return true;
	}
	if (!owner)
		return false;

	const struct coro *coro = owner->coro;
	const struct recorded_coroutine *known =
		map_get(&seen->by_address, coro->address);

	*bounds = owner->stack.bounds;
	out->kind = coro->kind;
	out->shape = known ? known->shape
			   : (struct shape){ .address = coro->address,
					     .start = coro->start,
					     .arg = coro->arg };
	return !known || !known->ended;
}

struct recorded_coroutine *
seen_coroutines_keep(struct seen_coroutines *seen,
		     const struct recorded_coroutine *candidate, uint64_t sp)
{
	struct recorded_coroutine *known =
		map_get(&seen->by_address, candidate->shape.address);

	if (known && known->shape.start == candidate->shape.start &&
	    known->shape.arg == candidate->shape.arg &&
	    (!known->ended || known->last_sp == sp))
		return known;
	if (known)
		known->ended = true;
	known = malloc(sizeof(*known));
	if (!known || !array_add(&seen->list, known)) {
		free(known);
		return NULL;
	}
	*known = *candidate;
	return map_put(&seen->by_address, candidate->shape.address, known)
		       ? known
		       : NULL;
}

void seen_coroutines_note_exit(struct seen_coroutines *seen,
			       const struct sample *sample,
			       const struct shape *shape)
{
	struct recorded_coroutine candidate = { .shape = *shape,
						.tid = sample->tid };
	struct recorded_coroutine *known =
		map_get(&seen->by_address, shape->address);

	/* Keep a record even without samples, to override the snapshot. */
	if (!known && snapshot_stack_owner(seen->snapshot, sample->sp, 1) &&
	    !(known = seen_coroutines_keep(seen, &candidate, sample->sp)))
		no_memory_note();
	if (known && !known->ended) {
		known->ended = true;
		known->last_sp = sample->sp;
	}
}

static int busiest_first(const void *left, const void *right)
{
	const struct recorded_coroutine *a = *(void *const *)left;
	const struct recorded_coroutine *b = *(void *const *)right;

	return a->samples != b->samples
		       ? COMPARE(b->samples, a->samples)
		       : COMPARE(a->shape.address, b->shape.address);
}

void seen_coroutines_rank(struct seen_coroutines *seen)
{
	array_sort(&seen->list, busiest_first);
	map_fini(&seen->by_address, NULL);
	for (; seen->list.count; seen->list.count--) {
		struct recorded_coroutine *last = *array_last(&seen->list);

		if (last->samples)
			break;
		free(last);
	}
}
