/* Sets of CPUs, and the kernel's lists of them, such as `0-3,8`. */
#pragma once

#include "base/error.h"

#include <stdint.h>

enum { CPUS_MAX = 1024 };

struct cpus {
	uint64_t bits[CPUS_MAX / 64];
};

/* False unless TEXT lists one or more CPUs, all below CPUS_MAX. */
bool cpus_parse(struct cpus *cpus, const char *text);

/* This machine's online CPUs. STPLUGIN_SYSFS is ignored. */
bool cpus_online(struct cpus *cpus, struct error *err);

static inline bool cpus_has(const struct cpus *cpus, unsigned cpu)
{
	return cpu < CPUS_MAX && (cpus->bits[cpu / 64] >> (cpu % 64) & 1);
}
