/* The kernel's cache events, such as L1-dcache-load-misses. */
#pragma once

#include "perf/event/catalog.h"

/* The config of the cache event NAME, if it is one. */
bool cache_find(const char *name, uint64_t *config);

bool cache_list(struct catalog *catalog, struct error *err);
