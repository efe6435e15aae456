/* The parts of a coroutine's description that several commands share. */
#pragma once

#include "commands/command.h"

/* The name of CORO's start function, or NULL. The snapshot owns it. */
const char *describe_start(struct snapshot *snapshot, const struct coro *coro);

/*
 * CORO's handler: the class of its SRS handler, or else of its argument, or
 * else its start function. For the main and idle coroutines it is their kind.
 */
const char *describe_handler(struct snapshot *snapshot, const struct coro *coro,
			     const struct identity *who);

/* The object "states", from a count for each enum coro_state. */
void describe_emit_states(const size_t *counts, struct emitter *to);

/* What is known of `, "rtmp" SrsRtmpConn [cid], play live/a from IP:PORT`. */
void describe_identity(struct identity who, struct text *out);
void describe_emit_identity(struct identity who, struct emitter *to);
void describe_emit_client(struct identity who,
			  struct emitter *to); /* that key */

/* `not started: it never ran, and will call worker`. */
void describe_unstarted(struct snapshot *snapshot, const struct coro *coro,
			struct text *out);

/* The name of STATE for a text answer. Never NULL. */
static inline const char *describe_state(enum coro_state state)
{
	return coro_state_name(state) ?: "unknown state";
}
