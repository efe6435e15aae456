#include "perf/resume/pid_namespace.h"

#include "inferior/live/proc_status.h"
#include "inferior/live/tasks.h"

/* 0 if the kernel does not say, as before Linux 4.1. */
static int inner_id(int tid)
{
	char ids[256];

	if (!proc_status_text(tid, "NSpid", ids, sizeof(ids)))
		return 0;
	return (int)strtol(strrchr(ids, '\t') ?: ids, NULL, 10);
}

bool pid_namespace_to_inner(struct plan *plan, struct error *err)
{
	struct plan_runtime *runtime = &plan->runtime;

	if (tasks_share_namespace(plan->pid, "pid"))
		return true;
	if (plan->aux.tid_count)
		return error_set(err,
				 "the helper does not trace in a container");
	for (size_t i = 0; i < runtime->scheduler_count; i++)
		if (!(runtime->schedulers[i] =
			      inner_id(runtime->schedulers[i])))
			return error_set(err,
					 "the program is in a container, whose "
					 "thread ids need Linux 4.1");
	return true;
}

bool pid_namespace_map_threads(struct map *our_ids, int pid, struct error *err)
{
	CLEANUP(tasks_fini) struct tasks tasks = { 0 };

	if (tasks_share_namespace(pid, "pid") || !tasks_list(&tasks, pid, err))
		return true;
	array_each (tid, &tasks) {
		int inner = inner_id(*tid);

		/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
		if (inner && !map_put(our_ids, inner, (void *)(intptr_t)*tid))
			return error_no_memory(err);
	}
	return true;
}

static void translate(const struct map *our_ids, uint64_t *tid)
{
	*tid = (uintptr_t)map_get(our_ids, *tid) ?: *tid;
}

void pid_namespace_to_ours(const struct map *our_ids, struct table *table)
{
	translate(our_ids, &table->helper_tid);
	for (size_t i = 0; our_ids->count && i < table->row_count; i++) {
		struct table_row *row = table_row(table, i);

		translate(our_ids, &row->tid);
		if (row->kind == ROW_THREAD)
			translate(our_ids, &row->key);
	}
}
