/* The library's own structures, checked against each other. See st/. */
#pragma once

#include "coro/snapshot.h"

/*
 * Whether SCHEDULER may have been stopped in the middle of a change to its
 * queues, when one link is half made or one coroutine is between two queues.
 * That is not damage. It is true unless the thread's frames rule it out.
 */
bool scheduler_is_mid_change(struct snapshot *snapshot,
			     struct scheduler *scheduler);

/* Whoever takes the problems embeds this as its first member. */
struct integrity_check {
	struct snapshot *snapshot;	 /* with stacks and waits */
	const struct os_thread *crashed; /* in its own code; else NULL */

	/*
	 * ADDRESS is the coroutine to blame, which the snapshot may lack; or 0.
	 * Return false if the problem is ignored.
	 */
	bool (*report)(struct integrity_check *check, uint64_t address,
		       const char *problem);
};

/* Report each problem. One coroutine may be reported more than once. */
void integrity_check_run(struct integrity_check *check);
