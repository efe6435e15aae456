/* Events by perf's names, and what perf_event_open needs for each. */
#pragma once

#include "base/array.h"
#include "base/error.h"

enum {
	EVENTS_MAX = 32,
	EVENT_PARTS_MAX = 512, /* for all the events in a list */
	EVENT_CONFIGS = 5,     /* config, and config1 to config4 */
	EVENT_NAME_MAX = 119,
	EVENT_UNIT_MAX = 15,
};

/* What is opened for an event on one device and CPU. */
struct event_part {
	uint32_t type;
	uint64_t config[EVENT_CONFIGS];
	int cpu; /* for an uncore device; -1 if the event follows a task */
};

struct event {
	char *name; /* as it was typed */
	char unit[EVENT_UNIT_MAX + 1];
	double scale;	/* a count times this is in UNIT */
	unsigned group; /* the same within a pair of braces; 0 outside them */
	bool user_only, kernel_only; /* :u and :k */
	char *tracepoint; /* its directory, `subsystem/name`, or NULL */

	/* The event's count is the sum of these. If it has none, see ABSENT. */
	ARRAY(struct event_part) parts;
	char *absent; /* why it has no parts, and the remedy */
	bool denied;  /* it is absent for lack of privilege, so it may exist */
};

struct events {
	ARRAY(struct event) list;
	bool elsewhere; /* they may have been opened on another machine */
};

/*
 * Add the events of TEXT, such as `{cycles,r11},sched:sched_switch,msr/tsc/`. A
 * name that is already in the list is not added again. A name that is wrong on
 * every machine is a usage error. An event that only this machine lacks is
 * added with no parts. After a failure, the earlier events stay in the list.
 */
bool events_parse(struct events *events, const char *text, struct error *err);
void events_fini(struct events *events);

/* As events_parse, for a single event. Its name will be exactly TEXT. */
bool events_add(struct events *events, const char *text, struct error *err);

/* For the code that resolves a name. EVENT starts zeroed. */
bool event_add_part(struct event *event, struct event_part part,
		    struct error *err);
bool event_set_absent(struct event *event, struct error *err,
		      const char *format, ...) PRINTF_LIKE(3, 4);
void event_fini(struct event *event);
