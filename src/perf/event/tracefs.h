/* Tracepoints by name. */
#pragma once

#include "perf/event/catalog.h"
#include "perf/event/sysfs.h"

/*
 * Open the root of tracefs, or return -1. DENIED says whether that was for
 * lack of privilege.
 */
int tracefs_open(bool *denied, struct error *err);

/* Add the names, `subsystem:name`, that match the two globs. */
bool tracefs_match(int root, const char *subsystem, const char *name,
		   struct names *names, struct error *err);

/* Give EVENT a part for the tracepoint NAME, or mark it as absent. */
bool tracefs_resolve(struct event *event, const char *name, struct error *err);

bool tracefs_list(struct catalog *catalog, struct error *err);
