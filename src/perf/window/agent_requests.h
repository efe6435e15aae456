/* Requests to the agent's thread in a live program. */
#pragma once

#include "perf/collector/table.h"
#include "perf/resume/runner.h"

/* Whether the thread of the table at ADDRESS is still there to be asked. */
bool helper_is_alive(const struct target *target, uint64_t address);

/*
 * Have the helper carry out REQUEST. If RUNNER has begun, only the helper's
 * thread is resumed for that, and the program stays where it is.
 */
bool helper_ask(struct runner *runner, const struct target *target,
		const struct table_anchor *anchor, enum table_request request,
		struct error *err);
