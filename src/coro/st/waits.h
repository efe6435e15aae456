/* What each parked coroutine is waiting for. */
#pragma once

#include "coro/snapshot.h"

/* Read CORO's poll while its stack is at hand. False means no memory. */
bool waits_read_poll(struct snapshot *snapshot, struct coro *coro);

/* Fill in the descriptors, object and owner of every coroutine's wait. */
bool waits_read(struct snapshot *snapshot, struct error *err);
