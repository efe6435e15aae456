/* glibc's malloc. It needs neither libc's symbols nor its debug information. */
#pragma once

#include "heap/malloc/allocator.h"

/* As allocator_new. */
struct allocator *glibc_new(struct target *target,
			    const struct target_window *window);

/* The C library, or the program if that is static. It may be NULL. */
const struct module *glibc_module(const struct target *target);
