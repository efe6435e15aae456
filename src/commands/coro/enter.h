/* Having the debugger switch into a coroutine of the request's snapshot. */
#pragma once

#include "commands/command.h"

/*
 * CORO must be the last that was unwound, and have frames. *LEVEL is the
 * debugger's number for the innermost.
 */
bool enter_coroutine(struct request *request, const struct coro *coro,
		     size_t *level, struct error *err);

/*
 * Bind $handler to CORO's handler or argument, with its own class, or else
 * unset it. Return the class, or NULL.
 */
const char *enter_bind_handler(struct request *request, const struct coro *coro,
			       uint64_t *address);
