/* What the parts of our reader of AddressSanitizer's heap share. */
#pragma once

#include "heap/malloc/asan.h"

struct asan {
	struct allocator allocator;
	bool is_old; /* it has the headers of GCC 10 and LLVM 11, or earlier */

	/*
	 * Small blocks lie in regions, each with blocks of one size. There are
	 * two ways to arrange those, and the other's field is 0.
	 */
	uint64_t space;	     /* one vast region for each size starts here */
	uint64_t region_map; /* a table gives the size in each MiB of memory */
};

/* What the allocator hands out: a red zone, a header, the program's part. */
struct asan_block {
	bool in_heap;
	uint64_t start, size; /* 0 for the allocator's own part of the heap */
};

/* Fill in ASAN. False if the heap is of no kind that we know. */
bool asan_find_regions(struct asan *asan);

/* The small block that holds ADDRESS. */
struct asan_block asan_block_at(const struct asan *asan, uint64_t address);

/* The chunk in BLOCK, if that has a sound header. */
struct chunk asan_read_block(const struct asan *asan, struct asan_block block);

/* The same for a block whose mark was wiped when it left the quarantine. */
struct chunk asan_read_recycled(const struct asan *asan,
				struct asan_block block);

/* The chunk whose own mapping has its block at PAGE, if there is one. */
struct chunk asan_read_mapped(const struct asan *asan, uint64_t page);
