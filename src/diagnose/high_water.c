#include "diagnose/high_water.h"

#include "base/interrupt.h"

/* The deepest part of one stack. */
struct zone {
	uint64_t start, end;
	uint64_t top;
	uint32_t *mark;
	bool searched;
};

struct search {
	struct snapshot *snapshot;
	bool mapped;
	ARRAY(struct zone) zones;
};

static bool is_return_address(struct snapshot *snapshot, uint64_t word)
{
	const struct module *module =
		target_module_at(snapshot->runtime.target, word);
	struct symbol function;

	return module && module_symbol_at(module, word, &function) &&
	       word > function.address + 1;
}

/*
 * Memory from malloc may hold anything, even an old stack that lay a little
 * lower. So count only a chain of frames that reaches the top with no long gap,
 * and passes no old coroutine's struct. Return the lowest such frame in ZONE
 * from FIRST on, or 0.
 */
static uint64_t find_own_frames(struct snapshot *snapshot,
				const struct zone *zone, uint64_t first)
{
	const struct runtime *runtime = &snapshot->runtime;
	struct target *target = runtime->target;
	unsigned size = target->arch->word_size;
	struct shape_layout shape = runtime_shape_layout(runtime);
	uint64_t to_end = shape.size - shape.self_pointer_at;
	uint64_t end = zone->top - CORO_SIZE_MAX;
	uint64_t gap = (zone->end - zone->start) / 2;
	uint64_t lowest = 0;
	uint64_t reach = 0;
	uint64_t before = 0;
	uint64_t word;

	target_read_word(target, first - size, &before);
	for (uint64_t at = first; at < end && (lowest || at < zone->end) &&
				  target_read_word(target, at, &word);
	     at += size, before = word) {
		if (at > reach || word == at + to_end)
			lowest = reach = 0;
		if (!is_return_address(snapshot, word))
			continue;

		/* A saved frame pointer leads across a frame of any size. */
		uint64_t caller =
			before > at && before < zone->top ? before : at;

		lowest = lowest ?: at;
		reach = MAX(caller + gap, reach);
	}
	return lowest < zone->end ? lowest : 0;
}

static void search_zone(struct search *search, struct zone *zone,
			uint64_t start, uint64_t end)
{
	struct target *target = search->snapshot->runtime.target;
	unsigned size = target->arch->word_size;
	uint64_t word;

	for (uint64_t at = start + -start % size;
	     !zone->searched && at < end && target_read_word(target, at, &word);
	     at += size) {
		if (!word || (!search->mapped &&
			      !is_return_address(search->snapshot, word)))
			continue;

		uint64_t lowest =
			search->mapped
				? at
				: find_own_frames(search->snapshot, zone, at);

		*zone->mark = lowest ? zone->top - lowest : 0;
		zone->searched = true;
	}
}

static bool visit(void *context, uint64_t start, uint64_t end,
		  struct error *err)
{
	struct search *search = context;
	struct zone *zone =
		array_floor(&search->zones, start) ?: search->zones.items;

	for (; zone <= array_last(&search->zones) && zone->start < end; zone++)
		search_zone(search, zone, MAX(start, zone->start),
			    MIN(end, zone->end));
	return interrupt_check(err);
}

/* A block from malloc is aligned to a page only now and then. */
bool high_water_stacks_are_mapped(struct snapshot *snapshot)
{
	enum { SAMPLE = 8 };

	for (size_t i = 0; i < snapshot->coros.count && i < SAMPLE; i++) {
		struct coro_stack stack;

		if (coro_read_stack(&snapshot->runtime,
				    &snapshot->coros.items[i], &stack) &&
		    stack.bounds.low % TARGET_BLOCK_SIZE)
			return false;
	}
	return !target_is_sanitized(snapshot->runtime.target);
}

bool high_water_find(struct snapshot *snapshot, unsigned percent,
		     uint32_t *marks, struct error *err)
{
	struct target *target = snapshot->runtime.target;
	struct search search = { .snapshot = snapshot,
				 .mapped = high_water_stacks_are_mapped(
					 snapshot) };
	bool ok = true;

	for (size_t i = 0; ok && i < snapshot->coros.count; i++) {
		struct coro_stack stack;

		if (!coro_read_stack(&snapshot->runtime,
				     &snapshot->coros.items[i], &stack) ||
		    !stack.size)
			continue;

		uint64_t top = stack.bounds.high;
		struct zone zone = { top - stack.size,
				     top - stack.size * percent / 100, top,
				     &marks[i], false };

		ok = array_add(&search.zones, zone) || error_no_memory(err);
	}
	array_sort(&search.zones, array_by_address);
	if (ok && search.zones.count && target->memory->each_written)
		ok = target->memory->each_written(target->memory, visit,
						  &search, err);
	array_fini(&search.zones);
	return ok;
}
