/* From what the user typed for a COROUTINE to the one that they meant. */
#pragma once

#include "commands/command.h"

/*
 * TEXT is an id, an address in a coroutine or on its stack, or an expression
 * for one of those. An expression may call a function, so do this before the
 * snapshot is taken.
 */
bool choose_parse(const struct frontend *frontend, const char *text,
		  uint64_t *out, struct error *err);

/* Each returns NULL on failure. */
struct coro *choose_by_number(struct snapshot *snapshot, uint64_t number,
			      struct error *err);

/* The one that is running, on the user's current thread if that has one. */
struct coro *choose_running(struct snapshot *snapshot, struct error *err);
