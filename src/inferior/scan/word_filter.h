/* Picks out the words of memory whose values lie in a few ranges. */
#pragma once

#include "base/bytes.h"

enum {
	WORD_FILTER_RANGES = 2,
	WORD_FILTER_BLOCK = 64, /* words */
};

/* The SIZE values that start at LOW. */
struct word_filter_range {
	uint64_t low, size;
};

/* A zeroed one matches nothing. */
struct word_filter {
	struct word_filter_range ranges[WORD_FILTER_RANGES]; /* in order */
	struct word_filter_range ahead; /* of value minus the word's address */
};

/* Match START to END too. With too many ranges, the closest two are merged. */
void word_filter_add(struct word_filter *filter, uint64_t start, uint64_t end);

static inline bool word_filter_matches(const struct word_filter *filter,
				       uint64_t address, uint64_t value)
{
	bool matches = value - address - filter->ahead.low < filter->ahead.size;

	for (size_t i = 0; i < WORD_FILTER_RANGES; i++)
		matches |=
			value - filter->ranges[i].low < filter->ranges[i].size;
	return matches;
}

/* One bit for each match among COUNT words, at most a block, from ADDRESS. */
uint64_t word_filter_portable(const struct word_filter *filter,
			      uint64_t address, const uint8_t *bytes,
			      size_t count, unsigned word, bool big_endian);

/* The same for COUNT whole blocks of 8-byte little-endian words. */
typedef void word_filter_kernel(const struct word_filter *filter,
				uint64_t address, const uint8_t *bytes,
				size_t count, uint64_t *matches);

/* The version for this CPU's vector instructions, or NULL. */
word_filter_kernel *word_filter_vectorised(void);
