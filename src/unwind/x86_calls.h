/*
 * Checks of x86 call instructions, for unwinding past code that has neither CFI
 * nor frame pointers, such as musl. The stack there also holds stale return
 * addresses of finished calls, and these checks reject them.
 */
#pragma once

#include "unwind/unwind.h"

/* Whether SITE follows a call into a library, or into code without CFI. */
bool calls_enter_gap(struct site_cache *sites, const struct site *site);

/* Whether each of the first few FRAMES can have been called by the next. */
bool calls_agree(struct site_cache *sites, const struct frame *frames,
		 size_t count);

/* At least how many bytes SITE's function has below its fp; 0 on other CPUs. */
uint64_t calls_frame_size(struct site_cache *sites, const struct site *site);
