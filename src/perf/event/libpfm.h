/* The CPU's own events, by the names that libpfm4 has for them. */
#pragma once

#include "perf/event/catalog.h"

/* What to install if this build lacks libpfm4. NULL if it has the library. */
extern const char *const libpfm_remedy;

/* Give EVENT a part if this CPU has an event NAME. */
bool libpfm_resolve(struct event *event, const char *name, struct error *err);

bool libpfm_list(struct catalog *catalog, struct error *err);
