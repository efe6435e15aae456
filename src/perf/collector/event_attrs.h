/* The arguments of perf_event_open for each kind of event that we open. */
#pragma once

#include "perf/collector/plan.h"

#include <linux/perf_event.h>

/*
 * Not a round number, so that it does not run in step with the program's
 * timers.
 */
enum { ATTRS_USUAL_FREQUENCY = 999 };

/* ATTRS_USUAL_FREQUENCY, or less if the kernel's limit is low. */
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
 * FREQUENCY is the default for sampling, if PLAN has none; with 0, the event is
 * only counted. USER_ONLY leaves out the kernel, for lack of privilege.
 */
struct perf_event_attr attrs_event(const struct plan *plan,
				   const struct plan_part *part,
				   unsigned frequency, bool user_only);

/* Set inherit_thread, which headers from before Linux 5.13 lack. */
void attrs_set_inherit_thread(struct perf_event_attr *attr);

struct perf_event_attr attrs_threads(void);
struct perf_event_attr attrs_exit(uint64_t address);
struct perf_event_attr attrs_switch(uint64_t address);
struct perf_event_attr attrs_locator(void);

/* With UNPRIVILEGED, ask only for what an ordinary user may have. */
struct perf_event_attr attrs_device(const struct plan_aux *aux,
				    bool unprivileged);

/*
 * The breakpoint that marks switches in an AUX trace. It also samples the next
 * context, and uses CLOCK_MONOTONIC_RAW.
 */
struct perf_event_attr attrs_mark(uint64_t address);
