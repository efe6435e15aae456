/* Writes a core in which coroutines are threads, from a core or a process. */
#pragma once

#include "coro/selection.h"

struct core_export {
	size_t coroutines; /* how many have a thread, real or added */
	int tid_base;	   /* a parked coroutine's tid is this plus its id */
	uint64_t bytes;	   /* the file's size, including holes */
};

/* Write the core to FD, an empty regular file that will be named PATH. */
bool core_export_write(const struct selection *chosen, int fd, const char *path,
		       struct core_export *out, struct error *err);

/* Whether core_export_write wrote the file at PATH. */
bool core_export_made(const char *path);
