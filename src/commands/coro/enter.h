/* Switch the debugger into a coroutine of the request's snapshot. */
#pragma once

#include "commands/command.h"

/*
 * CORO must have frames, and be the coroutine that was unwound last. *LEVEL is
 * the debugger's number for its innermost frame.
 */
bool enter_coroutine(struct request *request, const struct coro *coro,
		     size_t *level, struct error *err);

struct handler {
	const char *class; /* NULL if there is none */
	uint64_t address;
};

/* Set $handler to CORO's SRS handler or C++ argument, or else unset it. */
struct handler enter_bind_handler(struct request *request,
				  const struct coro *coro);
