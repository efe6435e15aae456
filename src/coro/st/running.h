/* Which OS thread runs each scheduler, and which coroutine is on it. */
#pragma once

#include "coro/snapshot.h"

/*
 * Set each scheduler's thread, and mark the coroutine whose stack that thread
 * is on as the running one, whatever State Threads has recorded so far.
 */
bool running_find(struct snapshot *snapshot, struct error *err);
