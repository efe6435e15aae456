/* The kernel's small files and their directories, in sysfs and tracefs. */
#pragma once

#include "base/array.h"
#include "base/error.h"
#include "base/util.h"

/* Under /sys. It has a directory for each PMU. */
#define SYSFS_DEVICES "bus/event_source/devices"

enum { SYSFS_VALUE_MAX = 4096 };

struct names {
	ARRAY(char *) list;
};

#define AUTO_NAMES CLEANUP(names_fini)

bool names_add(struct names *names, const char *name, struct error *err);
void names_fini(struct names *names);

/*
 * The directory that STPLUGIN_SYSFS names as a replacement for /sys, or NULL.
 */
const char *sysfs_stand_in(void);

/* Open a directory by its PATH under /sys, or return -1 with errno set. */
int sysfs_open(const char *path);

/*
 * Read a file under DIRECTORY, whose path is made from FORMAT, and trim the
 * whitespace at its end. On failure, errno is set.
 */
bool sysfs_read(int directory, char *value, size_t size, const char *format,
		...) PRINTF_LIKE(4, 5);

/* Add the sorted names in a subdirectory. An unreadable one adds none. */
bool sysfs_list(int directory, struct names *names, struct error *err,
		const char *format, ...) PRINTF_LIKE(4, 5);

/* Parse all of TEXT as a number, in decimal or with 0x. */
bool sysfs_number(const char *text, uint64_t *out);

/* The number in the file SUBDIRECTORY/NAME under DIRECTORY, or else 0. */
uint64_t sysfs_read_number(int directory, const char *subdirectory,
			   const char *name);

static inline bool sysfs_is_glob(const char *name)
{
	return strpbrk(name, "*?[") != NULL;
}
