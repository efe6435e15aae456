/* How deep each stack has ever been, by what has been written on it. */
#pragma once

#include "coro/snapshot.h"

/* Whether the stacks are from mmap, and so began as zeros; else from malloc. */
bool high_water_stacks_are_mapped(struct snapshot *snapshot);

/*
 * Set MARKS, one for each coroutine, to the bytes used by those that have gone
 * beyond PERCENT of their stacks. Pages that were never touched are not read.
 */
bool high_water_find(struct snapshot *snapshot, unsigned percent,
		     uint32_t *marks, struct error *err);
