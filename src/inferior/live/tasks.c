#include "inferior/live/tasks.h"

#include "base/proc_dir.h"

#include <stdio.h>
#include <sys/stat.h>

enum { TASKS_MAX = 1 << 15 };

bool tasks_list(struct tasks *tasks, int pid, struct error *err)
{
	char path[32];

	*tasks = (struct tasks){ malloc(TASKS_MAX * sizeof(*tasks->items)), 0 };
	if (!tasks->items)
		return error_no_memory(err);
	snprintf(path, sizeof(path), "/proc/%d/task", pid);

	long count = proc_dir_list(path, tasks->items, TASKS_MAX);

	if (count < 0)
		return error_set(err, "cannot list %s: %m", path);
	if (count > TASKS_MAX)
		return error_set(
			err,
			"the process has more threads than the limit of %d",
			TASKS_MAX);
	tasks->count = count;
	return true;
}

void tasks_fini(struct tasks *tasks)
{
	free(tasks->items);
}

/* 0 where the kernel has no such namespaces. */
static ino_t namespace_of(int tid, const char *kind)
{
	struct stat status;
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/ns/%s", tid, kind);
	return stat(path, &status) == 0 ? status.st_ino : 0;
}

bool tasks_share_namespace(int tid, const char *kind)
{
	return namespace_of(tid, kind) == namespace_of(getpid(), kind);
}
