/* Filling a snapshot with the coroutines of its schedulers. */
#pragma once

#include "coro/snapshot.h"

/* Find every coroutine, and read what the snapshot's detail asks for. */
bool enumerate_coroutines(struct snapshot *snapshot, struct error *err);

/* Append CORO as one of SCHEDULER's. Its stack and wait are not read. */
bool snapshot_append(struct snapshot *snapshot, struct scheduler *scheduler,
		     const struct coro *coro, struct error *err);

/* Append CORO, and read what the snapshot's detail asks for. */
bool snapshot_add(struct snapshot *snapshot, struct scheduler *scheduler,
		  const struct coro *coro, struct error *err);

/* Keep DAMAGE for st_doctor. The caller also warns of it. */
void snapshot_note_damage(struct snapshot *snapshot, struct damage damage);
