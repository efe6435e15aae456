/*
 * A scheduler's lag: at a random moment, for how long it has not looked for
 * events. This is a histogram of that, to within about 6%.
 */
#pragma once

#include <stdint.h>

enum { LAG_STEPS = 16 }; /* for each power of two */

/* A zeroed one is empty. */
struct lag {
	uint64_t counts[64 * LAG_STEPS];
	uint64_t total, max_us;
};

void lag_add(struct lag *lag, uint64_t us);

/* The lag that PERCENT of the moments did not exceed. */
uint64_t lag_percentile(const struct lag *lag, unsigned percent);
