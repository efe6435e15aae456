/* Constants of State Threads that no debug information records. */
#pragma once

#include <stdint.h>

/* Where the frames of the coroutine at ADDRESS begin. */
static inline uint64_t coro_usual_base(uint64_t address)
{
	enum {
		ALIGNMENT = 64,
		PAD_SIZE = 128,
	};

	return address - address % ALIGNMENT - PAD_SIZE;
}
