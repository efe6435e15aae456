/* The list of all coroutines that a -DDEBUG build keeps for each scheduler. */
#pragma once

#include "coro/snapshot.h"

/* Add SCHEDULER's coroutines to SNAPSHOT, and warn of a break in the list. */
bool list_read(struct snapshot *snapshot, struct scheduler *scheduler,
	       bool *whole, struct error *err);
