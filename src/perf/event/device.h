/* The PMUs that sysfs describes, and their events. */
#pragma once

#include "perf/event/catalog.h"
#include "perf/event/terms.h"

/*
 * Give EVENT one part for each device that NAME matches, and for each CPU in
 * that device's cpumask. If there is none, mark EVENT as absent.
 */
bool device_resolve(struct event *event, const char *name,
		    const struct terms *terms, struct error *err);

/* Give EVENT a part for each core PMU that has an event NAME, if any does. */
bool device_resolve_core(struct event *event, const char *name,
			 struct error *err);

bool device_list(struct catalog *catalog, struct error *err);
