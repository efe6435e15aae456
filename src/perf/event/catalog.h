/* The names of all the events that this machine offers. */
#pragma once

#include "base/warnings.h"
#include "perf/event/event.h"

enum event_kind {
	EVENT_SOFTWARE,
	EVENT_HARDWARE,
	EVENT_CACHE,
	EVENT_DEVICE,
	EVENT_NATIVE,
	EVENT_TRACEPOINT,
};

struct catalog_entry {
	enum event_kind kind;
	char *name;
	char *description; /* may be NULL */
};

struct catalog {
	ARRAY(struct catalog_entry) list; /* in order of kind */
	struct warnings *warnings;	  /* hears of what cannot be listed */
};

/* List the kinds up to LAST. It needs catalog_fini after a failure too. */
bool catalog_init(struct catalog *catalog, enum event_kind last,
		  struct warnings *warnings, struct error *err);
void catalog_fini(struct catalog *catalog);

/* For the sources of events. FORMAT gives the name. */
bool catalog_add(struct catalog *catalog, enum event_kind kind,
		 const char *description, struct error *err, const char *format,
		 ...) PRINTF_LIKE(5, 6);

/* The name that NAME may be a slip for, or NULL. It lasts as CATALOG does. */
const char *catalog_nearest(const struct catalog *catalog, const char *name);

const char *event_kind_name(enum event_kind kind);
