/*
 * A switched coroutine's frames as GDB numbers them. We ask rather than count,
 * because GDB adds frames for tail calls and hides some inlined ones.
 */
#pragma once

#include "commands/frontend.h"

struct gdb_frames {
	ARRAY(uint64_t) pcs; /* by level; 0 where GDB shows none */
	size_t first, end;   /* the levels that are the coroutine's */
};

/*
 * Read GDB's backtrace, which fails if that does not show PLAN's coroutine.
 * FRAMES needs gdb_frames_fini after a failure too.
 */
bool gdb_frames_init(struct gdb_frames *frames, const struct target *target,
		     const struct switch_plan *plan, struct error *err);
void gdb_frames_fini(struct gdb_frames *frames);

/* Print them as `backtrace` does, into CAPTURE unless that is NULL. */
bool gdb_frames_print(const struct gdb_frames *frames,
		      const struct frame_request *request, struct text *capture,
		      struct error *err);
