/* Picks out the words of memory whose values lie in a few ranges. */
#pragma once

#include "base/bytes.h"

enum {
	SIEVE_RANGES = 2,
	SIEVE_BLOCK = 64, /* words */
};

/* From LOW, SIZE values. */
struct sieve_range {
	uint64_t low, size;
};

/* A zeroed one takes nothing. */
struct sieve {
	struct sieve_range ranges[SIEVE_RANGES]; /* in order */
	struct sieve_range ahead; /* of a value less its word's own address */
};

/* Take START to END too. Past SIEVE_RANGES, the narrowest gap is taken in. */
void sieve_add(struct sieve *sieve, uint64_t start, uint64_t end);

static inline bool sieve_takes(const struct sieve *sieve, uint64_t address,
			       uint64_t value)
{
	bool taken = value - address - sieve->ahead.low < sieve->ahead.size;

	for (size_t i = 0; i < SIEVE_RANGES; i++)
		taken |= value - sieve->ranges[i].low < sieve->ranges[i].size;
	return taken;
}

/* A bit for each of COUNT words, at most SIEVE_BLOCK, that were at ADDRESS. */
uint64_t sieve_portable(const struct sieve *sieve, uint64_t address,
			const uint8_t *bytes, size_t count, unsigned word,
			bool big_endian);

/* The same for each of COUNT whole blocks of little-endian words of 8 bytes. */
typedef void sieve_kernel(const struct sieve *sieve, uint64_t address,
			  const uint8_t *bytes, size_t count, uint64_t *taken);

/* The one for this processor's vectors, or NULL. */
sieve_kernel *sieve_vectorised(void);
