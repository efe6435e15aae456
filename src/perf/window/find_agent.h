/* Finding the agent in a target, and copying its table out. */
#pragma once

#include "inferior/target.h"
#include "perf/collector/table.h"

/*
 * Fill OUT from the agent's data. This reads only memory, so it works on a core
 * without the agent's file. False if there is no agent.
 */
bool anchor_find(struct target *target, struct table_anchor *out);

/* Read and check the table at ADDRESS without its rows, in our byte order. */
bool anchor_read_header(const struct target *target, uint64_t address,
			struct table *out, struct error *err);

/* A copy of the whole table, to be freed; or NULL. Damaged rows are cleared. */
struct table *anchor_copy_table(const struct target *target, uint64_t address,
				struct error *err);
