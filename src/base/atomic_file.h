/*
 * A file that gets its name only when it is complete, so that even SIGKILL
 * leaves nothing behind. Without O_TMPFILE, it has a hidden name until then.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct atomic_file {
	char *directory; /* NULL if no file is open */
	char *temporary; /* its temporary name, or NULL */
};

/* Return its descriptor, or -1 with errno set. The umask applies to MODE. */
int atomic_file_open(struct atomic_file *file, const char *directory,
		     mode_t mode);

/* Open a private file that never gets a name. *DIRECTORY says where it is. */
int atomic_file_open_scratch(const char **directory);

/* Name the file PATH, in the same directory. A failure leaves errno set. */
bool atomic_file_commit(struct atomic_file *file, int fd, const char *path);

/* A file that was not committed is deleted when its descriptor is closed. */
void atomic_file_fini(struct atomic_file *file);
