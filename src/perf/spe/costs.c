#include "perf/spe/costs.h"

#include "base/no_memory.h"
#include "base/util.h"

void costs_fini(struct costs *costs)
{
	map_fini(&costs->by_key, free);
	array_fini(&costs->list);
}

static struct cost *add_cost(struct costs *costs, uint64_t key)
{
	struct cost *cost = map_put_new(&costs->by_key, key, sizeof(*cost));

	if (cost)
		cost->key = key;
	return cost && array_add(&costs->list, cost) ? cost : NULL;
}

void costs_add(struct costs *costs, uint64_t key,
	       const struct spe_record *record)
{
	struct cost *cost =
		map_get(&costs->by_key, key) ?: add_cost(costs, key);
	uint64_t latency = record->fields[SPE_LATENCY];

	if (!no_memory_unless(cost))
		return;
	cost->samples++;
	cost->timed += spe_has(record, SPE_LATENCY);
	cost->latency += latency;
	if (latency > cost->worst_latency)
		cost->worst_latency = latency;
	for (unsigned bit = 0; bit < SPE_EVENT_BITS; bit++)
		cost->events[bit] += record->fields[SPE_EVENTS] >> bit & 1;
}

static int costliest_first(const void *left, const void *right)
{
	const struct cost *a = *(void *const *)left;
	const struct cost *b = *(void *const *)right;

	return COMPARE(b->latency, a->latency) ?: COMPARE(b->samples, a->samples)
					       ?: COMPARE(a->key, b->key);
}

void costs_sort(struct costs *costs)
{
	array_sort(&costs->list, costliest_first);
}
