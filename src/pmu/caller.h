/*
 * Calling functions in a program, on a thread that is at a safe point and on a
 * stack made for the purpose.
 *
 * GDB's own calls would use the coroutine's stack, which may have no room. A
 * signal or Ctrl-C abandons them, perhaps with malloc's lock held, and before
 * version 14 they fail on CPUs with AMX.
 */
#pragma once

#include "coro/snapshot.h"
#include "pmu/machine.h"
#include "pmu/runner.h"

#include <signal.h>

enum {
	CALLER_DATA_SIZE = 1 << 16,
};

struct caller {
	struct runner *runner;
	int tid;
	uint64_t return_to, munmap;
	uint64_t scratch; /* CALLER_DATA_SIZE bytes, then a stack */
	uint64_t sp, own_sp;
	bool broken; /* a call was abandoned */
	struct machine_state saved;
	struct sigaction on_term, on_hangup;
};

/* The function NAME of the C library, or 0. */
uint64_t caller_function(const struct target *target, const char *name);

/*
 * Run SNAPSHOT's program to a safe point, and prepare. It needs caller_end
 * unless it fails.
 */
bool caller_begin(struct caller *caller, struct runner *runner,
		  struct snapshot *snapshot, struct error *err);
bool caller_end(struct caller *caller, struct error *err);

bool caller_call(struct caller *caller, uint64_t function, uint64_t first,
		 uint64_t second, uint64_t *result, struct error *err);
