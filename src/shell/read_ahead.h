/* A process as the shell tool's target, stopped for as little time as will do.
 */
#pragma once

#include "inferior/target.h"

/*
 * Attach TARGET to PID. With STOP_SCOPE_MEMORY the process stays stopped until
 * live_release, which the same thread must call. Unless MAY_STOP, it never is.
 */
bool live_attach(struct target *target, int pid, bool may_stop,
		 struct error *err);

bool live_is_holding(void);
void live_release(void);
