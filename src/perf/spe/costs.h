/* SPE's records, summed by some key. */
#pragma once

#include "base/array.h"
#include "base/map.h"
#include "perf/spe/packets.h"

struct cost {
	uint64_t key;
	uint64_t samples;
	uint64_t timed, latency, worst_latency; /* of those that have one */
	uint32_t events[SPE_EVENT_BITS];
};

/* A zeroed one is empty. */
struct costs {
	ARRAY(void *) list;
	struct map by_key;
};

void costs_fini(struct costs *costs);

/* False means no memory. */
bool costs_add(struct costs *costs, uint64_t key,
	       const struct spe_record *record);

/* By their latency in all, and then by their samples: the greatest first. */
void costs_sort(struct costs *costs);
