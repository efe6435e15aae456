/*
 * Where a thread holds none of the C library's locks, and so may call dlopen:
 * as a coroutine resumes, or while the idle one waits.
 */
#pragma once

#include "coro/snapshot.h"
#include "pmu/runner.h"

/* Run SNAPSHOT's program, if need be, until a thread is at one; give its id. */
bool safe_point_reach(struct runner *runner, const struct snapshot *snapshot,
		      int *tid, struct error *err);
