/* A progress bar on the terminal, for a long job. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The bar appears after a second, on a terminal. Any thread may update it. */
struct progress {
	const char *verb;
	uint64_t started, shown_at;
};

struct progress progress_start(const char *verb);
void progress_show(struct progress *progress, uint64_t done, uint64_t total);

/* Erase the bar. */
void progress_fini(struct progress *progress);
