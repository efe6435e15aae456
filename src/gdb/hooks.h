/*
 * The hooks that end a switch before GDB resumes the target or changes thread.
 *
 * A server often stops twice at the same sp and pc, so the unwinder alone
 * cannot tell that a switch is out of date. `return` would then move the real
 * thread onto the coroutine's stack. Events cannot replace hooks: Guile has
 * none, and flushing the frames from Python's `events.cont` crashes GDB 13.
 */
#pragma once

#include "base/error.h"

#define GDB_HOOK_COMMAND "maintenance st-leave"

/* That command's argument when the target has just stopped. */
#define GDB_HOOK_STOPPED "stopped"

/* Its argument before a command that runs the target. */
#define GDB_HOOK_RESUMES "resumes"

/* Its argument when the plugin is loaded while a process is there. */
#define GDB_HOOK_LOADED "loaded"

/* Put GDB_HOOK_COMMAND first in every hook that lacks it, keeping the rest. */
bool gdb_hooks_install(struct error *err);

/* Suspend the hooks while we run GDB commands ourselves. The calls nest. */
void gdb_hooks_suspend(void);
void gdb_hooks_resume(void);
bool gdb_hooks_suspended(void);
