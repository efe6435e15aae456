/*
 * Evidence from x86 call instructions, for crossing code that has neither CFI
 * nor frame pointers, as musl has not. The stack there also holds return
 * addresses of calls that are long over, and these tests tell them apart.
 */
#pragma once

#include "unwind/unwind.h"

/*
 * Whether SITE is where a call into a library, or into code without CFI,
 * returns.
 */
bool calls_enter_gap(struct site_cache *sites, const struct site *site);

/*
 * Whether each of the first few of COUNT FRAMES can have been called by the
 * next.
 */
bool calls_agree(struct site_cache *sites, const struct frame *frames,
		 size_t count);
