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

#include "command/host.h"

extern const struct debugger gdb_debugger;

/*
 * End the switch, if any. RESELECT goes back to the earlier thread and frame.
 */
bool gdb_switch_end(bool reselect, struct error *err);

/* The target has stopped. End the switch, unless that was inside a call. */
bool gdb_switch_on_stop(struct error *err);
