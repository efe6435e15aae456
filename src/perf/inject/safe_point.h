/*
 * A moment at which a thread may call dlopen: its idle coroutine has just
 * waited for events, so it holds none of the C library's locks, and no other
 * thread is inside the dynamic loader.
 */
#pragma once

#include "coro/snapshot.h"
#include "perf/resume/runner.h"

/* Run SNAPSHOT's program, if need be, until a thread is at one; give its id. */
bool safe_point_reach(struct runner *runner, struct snapshot *snapshot,
		      int *tid, struct error *err);
