/* AddressSanitizer's allocator, by its chunk headers: cores have no shadow. */
#pragma once

#include "heap/malloc/chunk.h"

/* As allocator_new. */
bool asan_new(struct allocator **out, struct target *target,
	      const struct target_window *window, struct error *err);
