/*
 * A process that is not stopped changes while it is read, which can look like
 * damage or a deadlock. A real fault is still there a moment later.
 */
#pragma once

#include "coro/snapshot.h"

/*
 * Read SNAPSHOT's target again. Set `changed` in the coroutines that differ
 * now, and drop the damage that has gone. A second call does nothing.
 */
bool second_look_take(struct snapshot *snapshot, struct error *err);
