/*
 * Before a large allocation, ask the kernel whether some memory would be left.
 * GDB and libdw end the process when one of their own allocations fails.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>

enum {
	HEADROOM_MARGIN = 8 << 20,
	HEADROOM_SMALL = 1 << 18, /* smaller blocks fit in the margin */
};

/* Whether SIZE bytes plus the margin are available. If not, errno is set. */
static inline bool headroom_for(uint64_t size)
{
	size_t whole = size < SIZE_MAX - HEADROOM_MARGIN
			       ? size + HEADROOM_MARGIN
			       : SIZE_MAX;
	void *trial = mmap(NULL, whole, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	return trial != MAP_FAILED && munmap(trial, whole) == 0;
}

/* As headroom_for, but skip the system calls for a small block. */
static inline bool headroom_to_grow(uint64_t size)
{
	return size < HEADROOM_SMALL || headroom_for(size);
}
