/* A heap in a fake target, as glibc 2.36 or AddressSanitizer would keep it. */
#pragma once

#include "fake.h"

struct fake_heap {
	struct fake *fake;
	bool sanitized;
	uint64_t arena, top, end;
	uint64_t thread_cache; /* for a thread to point to; 0 if sanitized */
};

/* Its arena lies among the variables of a fake_file. */
void fake_heap_init(struct fake_heap *heap, struct fake *fake, bool sanitized);

/* SIZE is below 1,000. */
uint64_t fake_heap_take(struct fake_heap *heap, uint64_t size);
void fake_heap_give_back(struct fake_heap *heap, uint64_t block);

/* Free the last BLOCK into the top of the heap, in place of a list. */
void fake_heap_shrink(struct fake_heap *heap, uint64_t block);

/* A block with a mapping of its own. There is room for one. */
uint64_t fake_heap_map(struct fake_heap *heap);
