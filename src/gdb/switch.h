/*
 * Switching GDB into a coroutine. Its frames then read:
 *
 *   #0  the thread's real frame
 *   #1  __morestack          (these two only for a parked coroutine)
 *   #2  where the coroutine yielded
 *       ...
 *   #N  its start function
 *       __coroutine_entry    (not for a main coroutine)
 */
#pragma once

#include "commands/frontend.h"

/* These are described in struct debugger. */
uint64_t gdb_switch_coroutine(void);
bool gdb_switch_enter(struct target *target, const struct switch_plan *plan,
		      size_t *level, struct error *err);
bool gdb_switch_print_frames(const struct frame_request *request,
			     struct text *capture, struct error *err);
bool gdb_switch_leave(struct error *err);
const char *gdb_switch_hazard(const struct target *target);

/*
 * The target has stopped. End the switch, unless it stopped in a user's call.
 */
bool gdb_switch_on_stop(struct error *err);

/* The user is about to step or continue. */
bool gdb_switch_on_resume(struct error *err);
