/* The coroutines that no list holds, because there is none or it is broken. */
#pragma once

#include "coro/snapshot.h"

/* Add to SNAPSHOT every living coroutine that the search finds and it lacks. */
bool unlisted_add(struct snapshot *snapshot, struct error *err);
