/*
 * Calling functions in a program, on a thread that is at a safe point. They go
 * through the stub that machine.h describes, so the thread finds its own way
 * back if we die at any moment.
 *
 * GDB's own calls need GDB to undo them. They also use the coroutine's stack,
 * which may have no room, and a signal or Ctrl-C abandons them, perhaps with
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
	bool hangs;
	struct machine_state saved;
	uint8_t padding[STUB_SIZE_MAX]; /* what was there before the stub */
};

/*
 * Run SNAPSHOT's program to a safe point, and prepare. It needs remote_call_end
 * unless it fails.
 */
bool remote_call_begin(struct remote_call *caller, struct runner *runner,
		       struct snapshot *snapshot, struct error *err);
bool remote_call_end(struct remote_call *caller, struct error *err);

struct call {
	uint64_t function;
	uint64_t arguments[STUB_ARGUMENTS];

	/* The stub closes that at its end. One such call may be made. */
	bool gives_descriptor;
};

#define CALL(address, ...)                                                     \
	((struct call){ .function = (address), .arguments = { __VA_ARGS__ } })

bool remote_call_call(struct remote_call *caller, struct call call,
		      uint64_t *result, struct error *err);
