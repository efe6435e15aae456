/*
 * The plan's AUX device (Intel PT or Arm SPE), opened on each thread. Its data
 * is copied to that thread's aux_history. The data has no stack pointer, so a
 * breakpoint marks each switch between coroutines.
 */
#pragma once

#include "perf/collector/aux_history.h"
#include "perf/collector/plan.h"
#include "perf/collector/ring_buffer.h"
#include "perf/collector/system.h"

struct aux_event {
	struct aux_events *events;
	struct aux_history *history;
	struct ring_buffer device, marks; /* MARKS.fd may be -1 */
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
	struct aux_event list[TABLE_AUX_THREADS_MAX];
};

/*
 * Open the events, disabled, into zeroed EVENTS. A failure is recorded in
 * TABLE. Call aux_events_close after a failure too.
 */
bool aux_events_open(struct aux_events *events, const struct plan *plan,
		     struct table *table);
void aux_events_close(struct aux_events *events);

void aux_events_set_enabled(struct aux_events *events, bool on);
void aux_events_drain(struct aux_events *events);
