/*
 * A thread in a container has two ids: its inner id, and the one that we see.
 * The agent knows only inner ids, while answers show only ours.
 */
#pragma once

#include "base/error.h"
#include "base/map.h"
#include "perf/collector/plan.h"

/* Replace the thread ids in PLAN with inner ids. */
bool pid_namespace_to_inner(struct plan *plan, struct error *err);

/*
 * Add the current threads of process PID to OUR_IDS, which maps inner ids to
 * ours. It stays empty for a process in our own PID namespace.
 */
bool pid_namespace_map_threads(struct map *our_ids, int pid, struct error *err);

/*
 * Replace the inner ids in a copy of the agent's TABLE with ours. A thread that
 * exited before it was added to OUR_IDS keeps its inner id.
 */
void pid_namespace_to_ours(const struct map *our_ids, struct table *table);
