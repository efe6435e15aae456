/* The sums of SPE's records for each coroutine, function or data address. */
#pragma once

#include "base/array.h"
#include "base/map.h"
#include "perf/spe/packets.h"

struct cost {
	uint64_t key;
	uint64_t samples;
	uint64_t timed;			 /* the samples that have a latency */
	uint64_t latency, worst_latency; /* their sum and their maximum */
	uint32_t events[SPE_EVENT_BITS];
};

/* A zeroed one is empty. */
struct costs {
	ARRAY(void *) list;
	struct map by_key;
};

void costs_fini(struct costs *costs);

void costs_add(struct costs *costs, uint64_t key,
	       const struct spe_record *record);

/* Sort by total latency, and then by samples, with the largest first. */
void costs_sort(struct costs *costs);
