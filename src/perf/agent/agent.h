/*
 * The library that runs inside the target: one helper thread, with a stack and
 * a table of descriptors of its own, and all signals blocked.
 */
#pragma once

#include "perf/collector/plan.h"
#include "perf/collector/table.h"

#include <link.h>

#define AGENT_NAME "libstplugin-agent.so"

/*
 * A copy in memory is loaded from this path plus a descriptor's number. No
 * library of the program has such a path, and it is long enough for the agent
 * to overwrite it with AGENT_COPY_NAME.
 */
#define AGENT_COPY_DIRECTORY "/proc/self/fd/./././././././"
#define AGENT_COPY_NAME "/memfd:" AGENT_NAME

/*
 * Start the helper, which waits for REQUEST_START unless it is to start
 * AT_ONCE. Return 0 or an errno.
 */
long agent_begin(const struct plan *plan, long at_once);

/*
 * Make every system call that counting by PLAN needs, for seccomp_trial. False
 * if the thread that makes them does not finish.
 */
bool agent_dry_run(const struct plan *plan);

__attribute__((
	visibility("default"))) extern struct table_anchor stplugin_anchor;

/* The loader's record of this library, which is dlopen's handle; or NULL. */
struct link_map *agent_link_map(void);

/* Stop the helper, wait for it, and release all that it had. */
long agent_end(void);
