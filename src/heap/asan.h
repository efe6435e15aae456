/* AddressSanitizer's allocator, by its chunk headers: cores have no shadow. */
#pragma once

#include "heap/chunk.h"

bool asan_is_in(const struct target *target);

/* As allocator_new. */
bool asan_new(struct allocator **out, struct target *target,
	      const struct stretch *window, struct error *err);
