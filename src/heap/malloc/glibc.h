/* glibc's malloc. It needs neither libc's symbols nor its debug information. */
#pragma once

#include "heap/malloc/chunk.h"

/* As allocator_new. */
bool glibc_new(struct allocator **out, struct target *target,
	       const struct target_window *window, struct error *err);

/* The C library, or the program if that is static. It may be NULL. */
const struct module *glibc_module(const struct target *target);
