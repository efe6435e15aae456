/* The frames of a coroutine, from where it stopped to its start function. */
#pragma once

#include "base/text.h"
#include "coro/snapshot.h"

/*
 * Unwind CORO, fill in what that tells about it, and leave its frames in
 * SNAPSHOT->trace. Damage is recorded in CORO; false means no memory.
 */
bool backtrace_take(struct snapshot *snapshot, struct coro *coro,
		    struct error *err);

/* How many frames of TRACE are CORO's own. */
size_t backtrace_own_depth(const struct coro *coro, const struct trace *trace);

/* Whether CORO's frames come from the context that it saved. */
bool backtrace_uses_context(struct snapshot *snapshot, const struct coro *coro);

/* The return address in CORO's creator, just past its own frames; or 0. */
uint64_t backtrace_creator_pc(struct snapshot *snapshot,
			      const struct coro *coro);

bool backtrace_is_damaged(const struct coro *coro);

/* Add to OUT what is wrong with a CORO that is damaged. */
void backtrace_describe_damage(const struct coro *coro, struct text *out);

/* Warn of damage and of guessed frames in COUNT unwound coroutines. */
void backtrace_report(struct snapshot *snapshot, const struct coro *coros,
		      size_t count);
