/* A made-up /sys in a temporary directory, which STPLUGIN_SYSFS points to. */
#pragma once

#include "base/error.h"
#include "base/util.h"

#include <limits.h>

struct fake_sysfs {
	char root[PATH_MAX / 2];
	char path[PATH_MAX]; /* of the last file written */
};

#define AUTO_SYSFS CLEANUP(fake_sysfs_fini)

void fake_sysfs_init(struct fake_sysfs *sysfs);
void fake_sysfs_fini(struct fake_sysfs *sysfs);

/* Write CONTENTS and a newline at a path under the root. */
void fake_sysfs_write(struct fake_sysfs *sysfs, const char *contents,
		      const char *format, ...) PRINTF_LIKE(3, 4);

/* Write one FILE of DEVICE. */
void fake_sysfs_set(struct fake_sysfs *sysfs, const char *device,
		    const char *file, const char *contents);

/* A memory controller with flux_wr, which is config 0, and flux_rd, 1. */
void fake_sysfs_add_ddrc(struct fake_sysfs *sysfs, const char *device,
			 const char *type, const char *cpumask);

/* As fake_sysfs_init, with a CPU, memory controllers and three tracepoints. */
void fake_sysfs_init_machine(struct fake_sysfs *sysfs);
