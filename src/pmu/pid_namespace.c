#include "pmu/pid_namespace.h"

#include "base/map.h"
#include "pmu/tasks.h"
#include "target/proc_status.h"

/* 0 if the kernel does not say, as before Linux 4.1. */
static int inner_id(int tid)
{
	char ids[256];

	if (!proc_status_text(tid, "NSpid", ids, sizeof(ids)))
		return 0;
	return (int)strtol(strrchr(ids, '\t') ?: ids, NULL, 10);
}

bool pid_namespace_enter(struct plan *plan, struct error *err)
{
	struct plan_runtime *runtime = &plan->runtime;

	if (tasks_share_namespace(plan->pid, "pid"))
		return true;
	if (plan->aux.tid_count)
		return error_set(err, "the helper does not trace in a container");
	for (size_t i = 0; i < runtime->scheduler_count; i++)
		if (!(runtime->schedulers[i] = inner_id(runtime->schedulers[i])))
			return error_set(err,
					 "the program is in a container, whose "
					 "thread ids need Linux 4.1");
	return true;
}

static void translate(const struct map *outer, uint64_t *tid)
{
	const int *found = *tid ? map_get(outer, *tid) : NULL;

	if (found)
		*tid = *found;
}

bool pid_namespace_leave(int pid, struct table *table, struct error *err)
{
	CLEANUP(tasks_fini) struct tasks tasks = { 0 };
	struct map outer = { 0 };
	bool ok = true;

	if (tasks_share_namespace(pid, "pid") || !tasks_list(&tasks, pid, err))
		return true;
	array_each (tid, &tasks)
		ok = ok && map_put(&outer, inner_id(*tid) ?: *tid, tid);
	translate(&outer, &table->helper_tid);
	for (size_t i = 0; i < table->row_count; i++) {
		struct table_row *row = table_row(table, i);

		translate(&outer, &row->tid);
		if (row->kind == ROW_THREAD)
			translate(&outer, &row->key);
	}
	map_fini(&outer, NULL);
	return ok || error_no_memory(err);
}
