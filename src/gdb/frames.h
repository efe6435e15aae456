/*
 * The frames of the coroutine that GDB is switched into, with GDB's numbers. We
 * must ask for those: GDB adds tail calls, and hides some inlined calls.
 */
#pragma once

#include "commands/frontend.h"

struct gdb_frames {
	ARRAY(uint64_t) pcs; /* by level; 0 where GDB shows none */
	size_t first, end;   /* the levels that are the coroutine's */
};

/*
 * Read GDB's backtrace. Fail if it does not show PLAN's coroutine. FRAMES needs
 * gdb_frames_fini after a failure too.
 */
bool gdb_frames_init(struct gdb_frames *frames, const struct target *target,
		     const struct switch_plan *plan, struct error *err);
void gdb_frames_fini(struct gdb_frames *frames);

/* Print them as `backtrace` does, into CAPTURE unless that is NULL. */
bool gdb_frames_print(const struct gdb_frames *frames,
		      const struct frame_request *request, struct text *capture,
		      struct error *err);
