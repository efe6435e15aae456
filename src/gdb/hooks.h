/*
 * The hooks that end a switch before GDB resumes the target or changes thread.
 *
 * A server often stops twice at the same sp and pc, so the unwinder cannot
 * tell that a switch is stale, and `return` would move the real thread onto
 * the coroutine's stack. Python's events cannot replace hooks: Guile has none,
 * and flushing the frames from `events.cont` kills GDB 13.
 */
#pragma once

#include "base/error.h"

#define GDB_HOOK_COMMAND "maintenance st-leave"

/* Its argument where the target has just stopped. */
#define GDB_HOOK_STOPPED "stopped"

/* Put GDB_HOOK_COMMAND first in every hook that lacks it, keeping the rest. */
bool gdb_hooks_install(struct error *err);

/*
 * Our own commands run the hooks too, which must then do nothing. Holds nest.
 */
void gdb_hooks_hold(void);
void gdb_hooks_resume(void);
bool gdb_hooks_held(void);
