/* The kernel's cache events, such as L1-dcache-load-misses. */
#pragma once

#include "perf/event/catalog.h"

/* If NAME is a cache event, set CONFIG for it and return true. */
bool cache_find(const char *name, uint64_t *config);

bool cache_list(struct catalog *catalog, struct error *err);
