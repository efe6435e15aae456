/* Events by perf's names, and what perf_event_open needs for each. */
#pragma once

#include "base/array.h"
#include "base/error.h"

enum {
	EVENTS_MAX = 32,
	EVENT_PARTS_MAX = 512, /* of all the events of a list */
	EVENT_CONFIGS = 5,     /* config, and config1 to config4 */
	EVENT_NAME_MAX = 119,
	EVENT_UNIT_MAX = 15,
};

/* One device's share of an event. */
struct event_part {
	uint32_t type;
	uint64_t config[EVENT_CONFIGS];
	int cpu; /* where an uncore device is read; -1 for a task's event */
};

struct event {
	char *name; /* as it was typed */
	char unit[EVENT_UNIT_MAX + 1];
	double scale;	/* a count times this is in UNIT */
	unsigned group; /* those in one pair of braces share a number above 0 */
	bool user_only, kernel_only; /* :u and :k */
	char *tracepoint; /* its directory, `subsystem/name`, or NULL */

	/* Their counts add up. There are none where ABSENT says why. */
	ARRAY(struct event_part) parts;
	char *absent; /* the cause and the remedy */
	bool denied;  /* for lack of privilege, so it may exist */
};

struct events {
	ARRAY(struct event) list;
	bool elsewhere; /* they may have been opened on another machine */
};

/*
 * Add the events of TEXT, such as `{cycles,r11},sched:sched_switch,msr/tsc/`.
 * A name that is already in the list is not added again. What no machine has
 * is a usage error; what this one lacks is an event with no parts. A failure
 * leaves the events before it in the list.
 */
bool events_parse(struct events *events, const char *text, struct error *err);
void events_fini(struct events *events);

/* Likewise for a TEXT that is one event, whose name is then exactly TEXT. */
bool events_add(struct events *events, const char *text, struct error *err);

/* For the sources of events, which fill in one that starts zeroed. */
bool event_add_part(struct event *event, struct event_part part,
		    struct error *err);
bool event_set_absent(struct event *event, struct error *err,
		      const char *format, ...) PRINTF_LIKE(3, 4);
void event_fini(struct event *event);
