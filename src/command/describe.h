/* A coroutine in an answer. It must have been unwound. */
#pragma once

#include "command/emit.h"
#include "coro/snapshot.h"

#include "base/text.h"

/* Its start function's name, or NULL. It lives as long as the snapshot. */
const char *describe_start(struct snapshot *snapshot, const struct coro *coro);

/* `io_wait on fd 9, timeout within 3s`. */
void describe_state(const struct snapshot *snapshot, const struct coro *coro,
		    struct text *out);

/* `not started yet, will run worker`. */
void describe_unstarted(struct snapshot *snapshot, const struct coro *coro,
			struct text *out);

/* Its keys but "frames", into the object that is open. */
void describe_emit(struct snapshot *snapshot, const struct coro *coro,
		   struct emitter *to);
