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
	struct warnings *warnings;	  /* for kinds that cannot be listed */
};

/* List the kinds up to LAST. Call catalog_fini even after a failure. */
bool catalog_init(struct catalog *catalog, enum event_kind last,
		  struct warnings *warnings, struct error *err);
void catalog_fini(struct catalog *catalog);

/* Add an event, whose name is made from FORMAT. */
bool catalog_add(struct catalog *catalog, enum event_kind kind,
		 const char *description, struct error *err, const char *format,
		 ...) PRINTF_LIKE(5, 6);

/* The event that a misspelt NAME may mean, or NULL. CATALOG owns it. */
const char *catalog_nearest(const struct catalog *catalog, const char *name);

const char *event_kind_name(enum event_kind kind);
