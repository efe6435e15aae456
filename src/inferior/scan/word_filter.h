/* Picks out the words of memory whose values lie in a few ranges. */
#pragma once

#include "base/bytes.h"

enum {
	WORD_FILTER_RANGES = 2,
	WORD_FILTER_BLOCK = 64, /* words */
};

/* From LOW, SIZE values. */
struct word_filter_range {
	uint64_t low, size;
};

/* A zeroed one takes nothing. */
struct word_filter {
	struct word_filter_range ranges[WORD_FILTER_RANGES]; /* in order */
	struct word_filter_range
		ahead; /* of a value less its word's own address */
};

/* Take START to END too. Past WORD_FILTER_RANGES, the narrowest gap is taken
 * in. */
void word_filter_add(struct word_filter *filter, uint64_t start, uint64_t end);

static inline bool word_filter_matches(const struct word_filter *filter,
				       uint64_t address, uint64_t value)
{
	bool taken = value - address - filter->ahead.low < filter->ahead.size;

	for (size_t i = 0; i < WORD_FILTER_RANGES; i++)
		taken |= value - filter->ranges[i].low < filter->ranges[i].size;
	return taken;
}

/* A bit for each of COUNT words, at most WORD_FILTER_BLOCK, that were at
 * ADDRESS. */
uint64_t word_filter_portable(const struct word_filter *filter,
			      uint64_t address, const uint8_t *bytes,
			      size_t count, unsigned word, bool big_endian);

/* The same for each of COUNT whole blocks of little-endian words of 8 bytes. */
typedef void word_filter_kernel(const struct word_filter *filter,
				uint64_t address, const uint8_t *bytes,
				size_t count, uint64_t *taken);

/* The one for this processor's vectors, or NULL. */
word_filter_kernel *word_filter_vectorised(void);
