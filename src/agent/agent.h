/*
 * The library that runs inside the target: one helper thread, with a stack and
 * a table of descriptors of its own, and all signals blocked.
 */
#pragma once

#include "collect/plan.h"
#include "collect/table.h"

/*
 * Start the helper, which waits for REQUEST_START unless it is to start
 * AT_ONCE. Return 0 or an errno.
 */
long agent_begin(const struct plan *plan, long at_once);

/* Stop the helper, wait for it, and release all that it had. */
long agent_end(void);
