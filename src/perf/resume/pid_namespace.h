/*
 * In a container, a thread has another id than the one that we see. The agent
 * knows only the former, and answers have only the latter.
 */
#pragma once

#include "base/error.h"
#include "base/map.h"
#include "perf/collector/plan.h"

/* Give the threads in PLAN the ids that their own process knows. */
bool pid_namespace_enter(struct plan *plan, struct error *err);

/*
 * Add the threads that process PID has now to OUR_IDS, a map from their ids in
 * its container to ours. It stays empty for a process in our own namespace.
 */
bool pid_namespace_note(struct map *our_ids, int pid, struct error *err);

/*
 * Give OUR_IDS to the threads in a copy of an agent's table. One that ended
 * before it was noted keeps the id that it had.
 */
void pid_namespace_leave(const struct map *our_ids, struct table *table);
