/*
 * Calling functions in a live program, so that it survives our death at any
 * moment. The steps, and what happens if we die in each:
 *
 * 1. Run to a safe point (safe_point.h). Nothing has changed yet.
 * 2. Write the stub (call_stub.h) into unused padding, and its frame below the
 *    stack pointer. The program reads neither.
 * 3. Point the thread at the stub, in one ptrace call. From now on the stub
 *    returns to the program by itself.
 * 4. For each call, write the arguments, and the function last. The stub makes
 *    the call with all its arguments, or not at all.
 * 5. Let the stub clean up, and restore the registers. Only then erase the
 * stub.
 *
 * GDB's own calls are not safe: they need GDB to undo them, they use the
 * coroutine's small stack, and a signal or Ctrl-C abandons them, perhaps with
 * malloc's lock held.
 */
#pragma once

#include "coro/snapshot.h"
#include "perf/inject/call_stub.h"
#include "perf/resume/runner.h"

enum {
	REMOTE_CALL_DATA_SIZE = 1 << 17,
};

struct remote_call {
	struct runner *runner;
	int tid;
	uint64_t code, frame; /* where the stub and its frame are */
	uint64_t scratch;     /* REMOTE_CALL_DATA_SIZE bytes, then a stack */
	bool paused;	      /* the stub waits for the next function */
	bool broken;	      /* a call has not returned, so make no more */
	bool timed_out;
	struct ptrace_regs saved;
	uint8_t padding[STUB_SIZE_MAX]; /* what was there before the stub */
};

/* Steps 1 to 3. Unless it fails, it needs remote_call_end, which is step 5. */
bool remote_call_begin(struct remote_call *remote, struct runner *runner,
		       struct snapshot *snapshot, struct error *err);
bool remote_call_end(struct remote_call *remote, struct error *err);

struct call {
	uint64_t function;
	uint64_t arguments[STUB_ARGUMENTS];

	/*
	 * The result is a descriptor for the stub to close. One call at most.
	 */
	bool gives_descriptor;
};

#define CALL(address, ...)                                                     \
	((struct call){ .function = (address), .arguments = { __VA_ARGS__ } })

bool remote_call_run(struct remote_call *remote, struct call call,
		     uint64_t *result, struct error *err);
