/* The events that the kernel names on every machine. It needs only libc. */
#pragma once

#include <stdint.h>

struct generic_event {
	const char *name, *alias; /* ALIAS may be NULL */
	uint32_t type;
	uint64_t config;
};

/* Hardware and software events. It ends with a NULL name. */
extern const struct generic_event generic_events[];

/* Find an event by its name or alias, ignoring case. NULL if none matches. */
const struct generic_event *generic_event_find(const char *name);
