/*
 * What an answer says about one coroutine. The row is gathered once, and both
 * text and data are rendered from it alone.
 */
#pragma once

#include "commands/command.h"
#include "coro/wait_age.h"
#include "diagnose/user_frame.h"

/* Function names and descriptors are slow, so only a renderer looks them up. */
struct coro_row {
	struct snapshot *snapshot;
	const struct coro *coro;
	size_t id;
	int tid;		 /* of its scheduler's OS thread, or 0 */
	struct user_frame where; /* the program's own innermost frame */
	struct identity identity;
	struct text error; /* empty unless it is damaged */

	const struct polled *polled; /* it has coro->fd_count of them */
	struct descriptors *descriptors;
	bool has_timeout;
	bool timeout_is_exact; /* otherwise, less time may be left */
	int64_t timeout_us;    /* negative if it is overdue */
	uint64_t observed_us; /* a watch has seen it in this wait for so long */
};

/* CORO is in REQUEST's snapshot, and has been unwound. */
void coro_row_init(struct coro_row *row, struct request *request,
		   const struct coro *coro);
void coro_row_fini(struct coro_row *row);

/* Only the WHERE of that row. */
struct user_frame coro_row_where(struct request *request,
				 const struct coro *coro);

struct wait_age coro_row_age(const struct coro_row *row);

/* Emit all of its keys except "frames", into the object that is open. */
void coro_row_emit(const struct coro_row *row, struct emitter *to);

/* `io_wait on fd 9 (read: pipe:[7]), timeout in 3s`. */
void coro_row_write_state(const struct coro_row *row, struct text *out);

/* Write CORO's row as a phrase: `coroutine 3 (worker) at ...`. */
void coro_row_mention(struct request *request, const struct coro *coro,
		      struct text *out);
