/* The state and functions that the asan*.c files share. */
#pragma once

#include "heap/malloc/asan.h"

struct asan {
	struct allocator allocator;
	bool is_old; /* headers are as in GCC 10, LLVM 11 and earlier */

	/*
	 * Small blocks lie in regions, and all blocks of a region have one
	 * size. The sanitizer arranges its regions in one of these two ways.
	 * The member for the other way is 0.
	 */
	uint64_t space;	     /* the start of one huge region for each size */
	uint64_t region_map; /* a table of the block size in each MiB */
};

/* One allocation: a red zone, a header, and the program's memory. */
struct asan_block {
	bool in_heap;
	uint64_t start, size; /* 0 in the allocator's own part of the heap */
};

/* Fill in ASAN. False if the heap has no layout that we know. */
bool asan_find_regions(struct asan *asan);

/* The small block that holds ADDRESS. */
struct asan_block asan_block_at(const struct asan *asan, uint64_t address);

/* The chunk in BLOCK, or CHUNK_NONE if BLOCK has no valid header. */
struct chunk asan_read_block(const struct asan *asan, struct asan_block block);

/* The same for a block that has left the quarantine, and lost its magic. */
struct chunk asan_read_recycled(const struct asan *asan,
				struct asan_block block);

/* See find_mmapped in allocator.h. */
struct chunk asan_find_mmapped(struct allocator *allocator, uint64_t page);
