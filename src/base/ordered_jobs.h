/* Jobs that threads prepare side by side, and finish one at a time in order. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum {
	ORDERED_JOBS_THREADS_MAX = 4
};

/* One thread does both parts of a job, so its data stays in one cache. */
struct ordered_jobs {
	void *context;
	void (*prepare)(void *context, unsigned thread, size_t job);
	bool (*finish)(void *context, unsigned thread, size_t job);
	bool alone; /* only the caller's thread may do them */
};

/* Run COUNT jobs, until FINISH returns false. The caller is thread 0. */
bool ordered_jobs_run(const struct ordered_jobs *relay, size_t count);
