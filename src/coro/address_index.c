#include "coro/address_index.h"

#include "coro/snapshot.h"

/* How far a main coroutine's stack is taken to reach from its last sp. */
enum {
	MAIN_BELOW_SP = 1 << 20,
	MAIN_ABOVE_SP = 1 << 17,
};

void address_index_fini(struct address_index *index)
{
	map_fini(&index->exact, NULL);
	array_fini(&index->sorted);
	array_fini(&index->mains);
	index->coro_size = 0;
}

struct coro *snapshot_coro(struct snapshot *snapshot, uint64_t address)
{
	struct map *exact = &snapshot->index.exact;

	if (!exact->count)
		array_each (coro, &snapshot->coros)
			no_memory_unless(map_put(exact, coro->address, coro));
	return map_get(exact, address);
}

static bool add_main(struct snapshot *snapshot, struct coro *coro)
{
	const struct os_thread *thread =
		snapshot_scheduler(snapshot, coro)->thread;
	unsigned reg = snapshot->runtime.target->arch->sp;
	uint64_t sp =
		coro->on_cpu && thread ? thread->regs.value[reg] : coro->sp;

	return sp < MAIN_BELOW_SP ||
	       array_add(&snapshot->index.mains,
			 (struct coro_extent){ sp - MAIN_BELOW_SP,
					       .coro = coro });
}

static bool sort(struct snapshot *snapshot)
{
	struct address_index *index = &snapshot->index;
	bool ok = true;

	array_each (coro, &snapshot->coros)
		ok = ok &&
		     array_add(&index->sorted,
			       (struct coro_extent){ coro->address,
						     .coro = coro }) &&
		     (coro->kind != CORO_MAIN || add_main(snapshot, coro));
	array_sort(&index->sorted, array_by_address);
	array_sort(&index->mains, array_by_address);
	index->coro_size = coro_memory_size(&snapshot->runtime);
	return no_memory_unless(ok);
}

/* How many coroutines are at ADDRESS or below it. */
static size_t count_up_to(struct snapshot *snapshot, uint64_t address)
{
	const struct address_index *index = &snapshot->index;

	if (!index->coro_size)
		sort(snapshot);

	const struct coro_extent *below = array_floor(&index->sorted, address);

	return below ? below - index->sorted.items + 1 : 0;
}

/* The extent at POSITION with its stack, or NULL if that is out of range. */
static const struct coro_extent *load(struct snapshot *snapshot,
				      size_t position)
{
	if (position >= snapshot->index.sorted.count)
		return NULL;

	struct coro_extent *extent = &snapshot->index.sorted.items[position];

	if (!extent->has_stack) {
		coro_read_stack(&snapshot->runtime, extent->coro,
				&extent->stack);
		extent->has_stack = true;
	}
	return extent;
}

bool snapshot_index_stacks(struct snapshot *snapshot)
{
	if (!snapshot->index.coro_size && !sort(snapshot))
		return false;
	for (size_t i = 0; i < snapshot->index.sorted.count; i++)
		load(snapshot, i);
	return true;
}

/* A coroutine lies near the top of its stack, so only two can hold ADDRESS. */
const struct coro_extent *snapshot_extent_at(struct snapshot *snapshot,
					     uint64_t address)
{
	size_t count = count_up_to(snapshot, address);
	const struct coro_extent *below = load(snapshot, count - 1);

	if (below && (address - below->address < snapshot->index.coro_size ||
		      stack_holds(&below->stack.bounds, address)))
		return below;

	const struct coro_extent *above = load(snapshot, count);

	return above && stack_holds(&above->stack.bounds, address) ? above
								   : NULL;
}

struct coro *snapshot_coro_at(struct snapshot *snapshot, uint64_t address)
{
	const struct coro_extent *extent =
		snapshot_extent_at(snapshot, address);

	return extent ? extent->coro : NULL;
}

const struct coro_extent *snapshot_extent_above(struct snapshot *snapshot,
						uint64_t address)
{
	return load(snapshot, count_up_to(snapshot, address));
}

static bool overlaps(const struct coro_stack *stack, uint64_t first,
		     uint64_t last)
{
	uint64_t high = stack->bounds.high;

	return first < high &&
	       last >= (stack->size ? high - stack->size : stack->bounds.low);
}

const struct coro_extent *snapshot_stack_owner(struct snapshot *snapshot,
					       uint64_t sp, uint64_t size)
{
	if (!snapshot)
		return NULL;

	uint64_t last = sp + size - 1;
	size_t position = count_up_to(snapshot, last);
	const struct coro_extent *extent = load(snapshot, position);

	if (extent && overlaps(&extent->stack, sp, last))
		return extent;

	/* A main coroutine's struct is from malloc, and may lie in between. */
	do
		extent = load(snapshot, --position);
	while (extent && extent->coro->kind == CORO_MAIN);
	if (extent && overlaps(&extent->stack, sp, last))
		return extent;
	extent = array_floor(&snapshot->index.mains, sp);
	return extent && sp - extent->address < MAIN_BELOW_SP + MAIN_ABOVE_SP
		       ? extent
		       : NULL;
}
