/* A core in which coroutines are threads, from a core or a process. */
#pragma once

#include "coro/selection.h"

struct core_export {
	size_t coroutines; /* that have a thread: their own, or a real one */
	int tid_base;	   /* plus a parked coroutine's id, it is its tid */
	uint64_t bytes;	   /* with the holes */
};

/* Write it to FD, an empty regular file that is to become PATH. */
bool core_export_write(const struct selection *chosen, int fd, const char *path,
		       struct core_export *out, struct error *err);

/* Whether the file at PATH is such a core. */
bool core_export_made(const char *path);
