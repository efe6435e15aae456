/*
 * The proxy's own view of the stopped process. It reads memory directly, and
 * gets only registers from gdbserver. A snapshot is taken only when it is
 * needed, since most stops are steps and hits that the user never sees.
 */
#pragma once

#include "base/warnings.h"
#include "coro/functions.h"
#include "coro/snapshot.h"
#include "serve/registers.h"
#include "serve/stub.h"
#include "srs/srs.h"

struct live_view {
	struct stub *stub;
	struct target *target;
	struct warnings warnings;
	struct runtime known;
	struct snapshot_cache cache;
	struct snapshot snapshot; /* it has no scheduler before st_init */
	struct identities identities;
	bool is_current; /* the snapshot is of this stop */
	bool files_changed;

	/* Where each coroutine's outermost frame returns to, or 0. */
	uint64_t creator_pc;

	/* Where a coroutine begins and ends its exit; each may be 0. */
	uint64_t exit_pc, free_pc;
};

/* Open the stub's process. Call it again after an exec. */
bool live_view_open(struct live_view *view, struct error *err);
void live_view_close(struct live_view *view);

/* The process has run, or has been written to. */
void live_view_note_change(struct live_view *view);

/* Make the snapshot current, with at least this snapshot_detail. */
void live_view_update(struct live_view *view, unsigned detail);

/* The scheduler on OS thread TID in the last snapshot, or NULL. */
const struct scheduler *live_view_scheduler(const struct live_view *view,
					    int tid);

/* The address of the coroutine that OS thread TID is running, or 0. */
uint64_t live_view_running(struct live_view *view, int tid);

/* Of a coroutine that has not started, they are those at its start function. */
bool live_view_saved_registers(struct live_view *view, uint64_t address,
			       struct saved_registers *out);

/* Whether PC is in the coroutine library's FUNCTION. */
bool live_view_is_in(struct live_view *view, uint64_t pc,
		     enum coro_function function);

/* Whether PC is where debuggers break for themselves, to see libraries load. */
bool live_view_is_in_loader(struct live_view *view, uint64_t pc);

/* A return address in _start, at which GDB ends a backtrace. */
static inline uint64_t live_view_last_return(const struct live_view *view)
{
	return view->target->entry + 8;
}
