/*
 * In a container, a thread has another id than the one that we see. The agent
 * knows only the former, and answers have only the latter.
 */
#pragma once

#include "base/error.h"
#include "collect/plan.h"

/* Give the threads in PLAN the ids that their own process knows. */
bool pid_namespace_enter(struct plan *plan, struct error *err);

/*
 * The reverse, in a copy of the table of process PID's agent. A thread that has
 * ended keeps the id that it had there.
 */
bool pid_namespace_leave(int pid, struct table *table, struct error *err);
