#include "diagnose/high_water.h"

#include "base/interrupt.h"

/* The deepest part of one stack. */
struct zone {
	uint64_t start, end;
	uint64_t top;
	uint32_t *mark;
	bool fresh; /* it was mapped for the stack, and so began as zeros */
};

struct search {
	struct snapshot *snapshot;
	ARRAY(struct zone) zones;
};

/* Memory from malloc may have been anything, so there only frames count. */
static bool is_return_address(struct snapshot *snapshot, uint64_t word)
{
	const struct module *module =
		target_module_at(snapshot->runtime.target, word);
	struct symbol function;

	return module && module_symbol_at(module, word, &function) &&
	       word > function.address + 1;
}

static void search_zone(struct search *search, const struct zone *zone,
			uint64_t start, uint64_t end)
{
	struct target *target = search->snapshot->runtime.target;
	unsigned size = target->arch->word_size;
	uint64_t word;

	for (uint64_t at = start + -start % size;
	     !*zone->mark && at < end && target_read_word(target, at, &word);
	     at += size)
		if (word &&
		    (zone->fresh || is_return_address(search->snapshot, word)))
			*zone->mark = zone->top - at;
}

static bool visit(void *context, uint64_t start, uint64_t end,
		  struct error *err)
{
	struct search *search = context;
	const struct zone *zone =
		array_floor(&search->zones, start) ?: search->zones.items;

	for (; zone <= array_last(&search->zones) && zone->start < end; zone++)
		search_zone(search, zone,
			    start > zone->start ? start : zone->start,
			    end < zone->end ? end : zone->end);
	return interrupt_check(err);
}

bool high_water_find(struct snapshot *snapshot, unsigned percent,
		     uint32_t *marks, struct error *err)
{
	struct target *target = snapshot->runtime.target;
	struct search search = { .snapshot = snapshot };
	bool sanitized = target_is_sanitized(target);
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

		zone.fresh =
			!sanitized && stack.bounds.low % TARGET_BLOCK_SIZE == 0;
		ok = array_add(&search.zones, zone) || error_no_memory(err);
	}
	array_sort(&search.zones, array_by_address);
	if (ok && search.zones.count && target->memory->each_written)
		ok = target->memory->each_written(target->memory, visit,
						  &search, err);
	array_fini(&search.zones);
	return ok;
}
