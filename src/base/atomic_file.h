/*
 * A file that has no name until it is whole, so that even SIGKILL leaves
 * nothing behind. Where the file system cannot do that, it has a hidden one.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct atomic_file {
	char *directory; /* NULL in a zeroed one, which is no file */
	char *hidden;	 /* its name, if it has one */
};

/* Return its descriptor, or -1 with errno set. The umask applies to MODE. */
int atomic_file_open(struct atomic_file *file, const char *directory,
		     mode_t mode);

/* Likewise, but private and never to be placed. *DIRECTORY says where it is. */
int atomic_file_open_scratch(const char **directory);

/* Put it at PATH, in that same directory, or return false with errno set. */
bool atomic_file_commit(struct atomic_file *file, int fd, const char *path);

/* Unless it was placed, it goes when its descriptor is closed. */
void atomic_file_fini(struct atomic_file *file);
