/* System calls on files, without their short counts. */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

/* PATH with a leading ~ replaced by the home directory, to be freed. */
char *file_expand_path(const char *path);

/*
 * Open a regular file for reading, or return -1. A path may come from a
 * target, so anything that could block or act on being opened is refused.
 */
int file_open_regular(const char *path, struct stat *status, struct error *err);

/* Return how many bytes could be read. */
size_t file_read_at(int fd, uint64_t offset, void *buffer, size_t size);

/*
 * The contents of a file that the user named and a zero byte, to be freed, or
 * NULL. REMEDY is the advice for one that is larger than LIMIT.
 */
char *file_load(const char *path, size_t limit, const char *remedy,
		size_t *size, struct error *err);

/* Write everything, or return false with errno set. */
bool file_write(int fd, const void *bytes, size_t size);

enum {
	FILE_OWN_PATH_MAX = 48
};

/* Fill and return PATH: a name by which this process can open FD again. */
const char *file_own_path(int fd, char path[FILE_OWN_PATH_MAX]);

/*
 * Return the descriptor of a private file in memory that holds BYTES, or -1.
 * PATH receives its file_own_path.
 */
int file_in_memory(const void *bytes, size_t size, char path[FILE_OWN_PATH_MAX],
		   struct error *err);
