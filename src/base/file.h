/* Opening, reading and writing files. Short reads and writes are retried. */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

/* PATH with a leading ~ replaced by the home directory, to be freed. */
char *file_expand_path(const char *path);

/*
 * Open a regular file for reading, or return -1. A target may have chosen PATH,
 * so this refuses, with errno EINVAL, anything that could block or have an
 * effect: FIFOs, devices, and the files of /proc and /sys. A link in /proc that
 * leads to a regular file, such as /proc/PID/exe, is accepted.
 */
int file_open_regular(const char *path, struct stat *status, struct error *err);

/* Return how many bytes could be read. */
size_t file_read_at(int fd, uint64_t offset, void *buffer, size_t size);

/*
 * Return the contents of a file with a NUL added, to be freed; or NULL. If the
 * file is larger than LIMIT, the error gives REMEDY as advice.
 */
char *file_load(const char *path, size_t limit, const char *remedy,
		size_t *size, struct error *err);

/* The number in a file such as /proc/sys/vm/max_map_count, or 0. */
uint64_t file_read_number(const char *path);

/* Write everything, or return false with errno set. */
bool file_write(int fd, const void *bytes, size_t size);

enum { FILE_OWN_PATH_MAX = 48 };

/* Fill and return PATH: a name by which this process can open FD again. */
const char *file_own_path(int fd, char path[FILE_OWN_PATH_MAX]);

/*
 * Return the descriptor of a private file in memory that holds BYTES, or -1.
 * PATH receives its file_own_path.
 */
int file_in_memory(const void *bytes, size_t size, char path[FILE_OWN_PATH_MAX],
		   struct error *err);
