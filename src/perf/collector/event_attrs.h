/* What each kind of probe asks of perf_event_open. */
#pragma once

#include "perf/collector/plan.h"

#include <linux/perf_event.h>

/* Odd, so as not to keep step with the program's own timers. */
enum {
	ATTRS_USUAL_FREQUENCY = 999
};

/* That, or less where the kernel's limit is low. */
unsigned attrs_frequency(void);

static inline bool attrs_is_software(const struct event_part *part)
{
	return part->type == PERF_TYPE_SOFTWARE ||
	       part->type == PERF_TYPE_TRACEPOINT;
}

static inline bool attrs_is_clock(const struct event_part *part)
{
	return part->type == PERF_TYPE_SOFTWARE &&
	       part->config[0] <= PERF_COUNT_SW_TASK_CLOCK;
}

/* Whether PART happens only in the kernel, and so would read 0 without it. */
bool attrs_needs_kernel(const struct event_part *part);

/*
 * FREQUENCY is for an event that needs one and has none in PLAN; with 0, it is
 * only counted. USER_ONLY leaves out the kernel, though the user did not ask.
 */
struct perf_event_attr attrs_event(const struct plan *plan,
				   const struct plan_part *part,
				   unsigned frequency, bool user_only);

/* Headers from before Linux 5.13 have no name for that flag. */
void attrs_set_inherit_thread(struct perf_event_attr *attr);

struct perf_event_attr attrs_threads(void);
struct perf_event_attr attrs_exit(uint64_t address);
struct perf_event_attr attrs_switch(uint64_t address);
struct perf_event_attr attrs_locator(void);

/* MODEST asks only for what an ordinary user may have. */
struct perf_event_attr attrs_device(const struct plan_aux *aux, bool modest);

/* The switch beside a device, with where it leads, on CLOCK_MONOTONIC_RAW. */
struct perf_event_attr attrs_mark(uint64_t address);
