/*
 * AddressSanitizer's allocator. It is read through its chunk headers, because
 * a core does not contain the shadow memory.
 */
#pragma once

#include "heap/malloc/allocator.h"

/* As allocator_new. */
struct allocator *asan_new(struct target *target,
			   const struct target_window *window);
