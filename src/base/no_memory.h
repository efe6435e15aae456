/*
 * A lack of memory is reported in one of two ways. A function that has a
 * struct error returns error_no_memory. Any other function calls
 * no_memory_note and carries on without what it could not keep. That sets one
 * flag for the whole request, and no more of its answer is shown after that.
 */
#pragma once

#include "base/error.h"

/* Any thread may call it. It yields false, for `return no_memory_note()`. */
bool no_memory_note(void);

/* Whether the flag is set. Ask before keeping a result for later requests. */
bool no_memory_noted(void);

/* Fail with error_no_memory if the flag is set. */
bool no_memory_check(struct error *err);

/* Start a request with VALUE in the flag, and return what the flag held. */
bool no_memory_reset(bool value);

/* Yield OK, which is false if memory ran out. */
static inline bool no_memory_unless(bool ok)
{
	if (!ok)
		no_memory_note();
	return ok;
}
