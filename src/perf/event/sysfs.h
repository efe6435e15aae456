/* The kernel's small files and their directories, in sysfs and tracefs. */
#pragma once

#include "base/array.h"
#include "base/error.h"
#include "base/util.h"

enum {
	SYSFS_VALUE_MAX = 4096
};

struct names {
	ARRAY(char *) list;
};

#define AUTO_NAMES CLEANUP(names_fini)

bool names_add(struct names *names, const char *name, struct error *err);
void names_fini(struct names *names);

/* The tree that STPLUGIN_SYSFS puts in the place of /sys, or NULL. */
const char *sysfs_stand_in(void);

/* Open a directory by its PATH under /sys, or return -1 with errno set. */
int sysfs_open(const char *path);

/*
 * Read the file at a path under DIRECTORY, without its trailing space. On
 * failure, errno is set.
 */
bool sysfs_read(int directory, char *value, size_t size, const char *format,
		...) PRINTF_LIKE(4, 5);

/* Add the names at a path under DIRECTORY, sorted; none if it is unreadable. */
bool sysfs_list(int directory, struct names *names, struct error *err,
		const char *format, ...) PRINTF_LIKE(4, 5);

/* All of TEXT as a number, in decimal or with 0x. */
bool sysfs_number(const char *text, uint64_t *out);

static inline bool sysfs_is_glob(const char *name)
{
	return strpbrk(name, "*?[") != NULL;
}
