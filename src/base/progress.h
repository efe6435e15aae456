/* A line on the terminal that shows how far a long job has come. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* It shows nothing in a pipe or in the first second. Any thread may use it. */
struct progress {
	const char *verb;
	uint64_t started, shown_at;
};

struct progress progress_start(const char *verb);
void progress_show(struct progress *progress, uint64_t done, uint64_t total);

/* Wipe the line. */
void progress_fini(struct progress *progress);
