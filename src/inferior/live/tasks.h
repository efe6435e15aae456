/* A live process's current threads. A struct target has those at its attach. */
#pragma once

#include "base/array.h"
#include "base/error.h"
#include "base/util.h"

struct tasks {
	int *items;
	size_t count;
};

/* TASKS needs tasks_fini after a failure too. */
bool tasks_list(struct tasks *tasks, int pid, struct error *err);
void tasks_fini(struct tasks *tasks);

/* Whether thread TID is in our namespace of this KIND, such as "pid". */
bool tasks_share_namespace(int tid, const char *kind);
