/* What an allocator knows about the block of heap memory at an address. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum chunk_state {
	CHUNK_NONE,    /* the address is in no heap that we know */
	CHUNK_UNKNOWN, /* it is in a heap, but may be live or freed */
	CHUNK_LIVE,
	CHUNK_FREED,
	CHUNK_OVERHEAD, /* the allocator's own data, or never allocated */
};

struct chunk {
	enum chunk_state state;
	uint64_t start, size; /* what the program may use; 0 if unknown */
	uint64_t slack;	      /* at most SIZE minus the requested size */
	bool is_quarantined;  /* freed, but not yet to be used again */
	bool merged;	      /* it may consist of several freed blocks */

	/*
	 * It is live, or in a thread cache that was not found. If it starts
	 * with a vtable pointer it counts as live, so set this only if free
	 * overwrites the first word.
	 */
	bool maybe_cached;
};

static inline bool chunk_holds(const struct chunk *chunk, uint64_t address)
{
	return address - chunk->start < chunk->size;
}

/*
 * Whether malloc(SIZE) could have returned CHUNK. Beyond the slack, allow for a
 * remainder that glibc finds too small to be a chunk of its own.
 */
static inline bool chunk_fits_request(const struct chunk *chunk, uint64_t size)
{
	const uint64_t remainder_max = 16;

	return chunk->size - size <=
	       (chunk->slack ? chunk->slack + remainder_max : 0);
}
