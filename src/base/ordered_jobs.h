/* Jobs that threads prepare in parallel, and finish one at a time in order. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { ORDERED_JOBS_THREADS_MAX = 4 };

/* One thread does both parts of a job, so its data stays in one CPU's cache. */
struct ordered_jobs {
	void *context;
	void (*prepare)(void *context, unsigned thread, size_t job);
	bool (*finish)(void *context, unsigned thread, size_t job);
	bool alone; /* use only the calling thread */
};

/* Run COUNT jobs, until FINISH returns false. The caller is thread 0. */
bool ordered_jobs_run(const struct ordered_jobs *jobs, size_t count);
