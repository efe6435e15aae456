/* What each parked coroutine is waiting for. */
#pragma once

#include "coro/snapshot.h"

/* Fill in the descriptors, object and owner of every coroutine's wait. */
bool waits_read(struct snapshot *snapshot, struct error *err);
