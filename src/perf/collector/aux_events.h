/*
 * A plan's AUX device, open on each of its threads and copied to their reels.
 * What it writes has no stack pointer, so a breakpoint marks the switches.
 */
#pragma once

#include "perf/collector/ring_buffer.h"
#include "perf/collector/plan.h"
#include "perf/collector/aux_history.h"
#include "perf/collector/system.h"

struct tap {
	struct taps *taps;
	struct reel *reel;
	struct feed device, marks; /* the latter's descriptor may be -1 */
	uint8_t *ring;
	size_t ring_size;
	uint64_t copied;
};

struct taps {
	const struct plan *plan;
	struct table *table;
	struct moment first, now;
	bool on;
	size_t count;
	struct tap list[TABLE_REELS_MAX];
};

/*
 * Open all, still off, into zeroed TAPS. A failure is recorded in TABLE. It
 * needs taps_close either way.
 */
bool taps_open(struct taps *taps, const struct plan *plan, struct table *table);
void taps_close(struct taps *taps);

void taps_switch(struct taps *taps, bool on);
void taps_drain(struct taps *taps);
