/* Find the coroutine that a COROUTINE operand names. */
#pragma once

#include "commands/command.h"

/*
 * Turn TEXT into a number: an id, or an address in a coroutine or on its stack.
 * In GDB, TEXT may be an expression. That may call a function in the target, so
 * call this before taking the snapshot.
 */
bool choose_parse(const struct frontend *frontend, const char *text,
		  uint64_t *out, struct error *err);

/*
 * Whether TEXT, for which choose_parse has failed, may still be one of SRS's
 * ids.
 */
bool choose_may_be_cid(const char *text, const struct error *err);

/*
 * The coroutine that NUMBER names, or else the one with the id TEXT in SRS's
 * log; or NULL. If NUMBER is 0, ERR already says why TEXT is no number.
 */
struct coro *choose_named(struct request *request, const char *text,
			  uint64_t number, struct error *err);

/* The coroutine that such a NUMBER names, or NULL on failure. */
struct coro *choose_by_number(struct snapshot *snapshot, uint64_t number,
			      struct error *err);

/* The running coroutine, preferably that of the selected thread; or NULL. */
struct coro *choose_running(struct snapshot *snapshot, struct error *err);
