/*
 * A coroutine of a request's snapshot, in an answer. It must have been unwound.
 */
#pragma once

#include "commands/command.h"

/* Its start function's name, or NULL. It lives as long as the snapshot. */
const char *describe_start(struct snapshot *snapshot, const struct coro *coro);

/* `io_wait on fd 9 (read, pipe:[7]), timeout in 3s`. */
void describe_state(struct request *request, const struct coro *coro,
		    struct text *out);

/*
 * `, rtmp SrsRtmpConn [4o1yz8r5], play live/a from 10.0.0.2:4000`, or nothing.
 */
void describe_identity(struct identity who, struct text *out);
void describe_emit_identity(struct identity who, struct emitter *to);

/* `not started: it never ran, and will call worker`. */
void describe_unstarted(struct snapshot *snapshot, const struct coro *coro,
			struct text *out);

/* All of that on one line, with its id and its own work. */
void describe_briefly(struct request *request, const struct coro *coro,
		      struct text *out);

/* The key "error". */
void describe_emit_error(struct request *request, const struct coro *coro);

/* Its keys but "frames", into the object that is open. */
void describe_emit(struct request *request, const struct coro *coro);
