/*
 * Asks the kernel, before we take much memory, whether some would be left. GDB
 * and libdw end the process when one of their own allocations fails.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>

enum {
	ROOM_MARGIN = 8 << 20,
	ROOM_SMALL = 1 << 18, /* the margin covers many blocks of this size */
};

/* Whether SIZE bytes can be had, and the margin too. If not, errno is set. */
static inline bool room_for(uint64_t size)
{
	size_t whole =
		size < SIZE_MAX - ROOM_MARGIN ? size + ROOM_MARGIN : SIZE_MAX;
	void *trial = mmap(NULL, whole, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	return trial != MAP_FAILED && munmap(trial, whole) == 0;
}

/* The same for a container's next block, which is usually small. */
static inline bool room_to_grow(uint64_t size)
{
	return size < ROOM_SMALL || room_for(size);
}
