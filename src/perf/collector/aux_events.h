/*
 * A plan's AUX device, open on each of its threads and copied to their reels.
 * What it writes has no stack pointer, so a breakpoint marks the switches.
 */
#pragma once

#include "perf/collector/aux_history.h"
#include "perf/collector/plan.h"
#include "perf/collector/ring_buffer.h"
#include "perf/collector/system.h"

struct tap {
	struct aux_events *taps;
	struct aux_history *reel;
	struct ring_buffer device,
		marks; /* the latter's descriptor may be -1 */
	uint8_t *ring;
	size_t ring_size;
	uint64_t copied;
};

struct aux_events {
	const struct plan *plan;
	struct table *table;
	struct moment first, now;
	bool on;
	size_t count;
	struct tap list[TABLE_AUX_THREADS_MAX];
};

/*
 * Open all, still off, into zeroed TAPS. A failure is recorded in TABLE. It
 * needs aux_events_close either way.
 */
bool aux_events_open(struct aux_events *taps, const struct plan *plan,
		     struct table *table);
void aux_events_close(struct aux_events *taps);

void aux_events_switch(struct aux_events *taps, bool on);
void aux_events_drain(struct aux_events *taps);
