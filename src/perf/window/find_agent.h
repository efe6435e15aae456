/* Finding the agent in a target, and copying its table out. */
#pragma once

#include "inferior/target.h"
#include "perf/collector/table.h"

/*
 * Fill OUT from the agent's data. It needs no file, so a core is read without
 * the agent that it had. False if there is no agent.
 */
bool anchor_find(struct target *target, struct table_anchor *out);

/* Read and check the table at ADDRESS, in our byte order, but for its rows. */
bool anchor_read_header(const struct target *target, uint64_t address,
			struct table *out, struct error *err);

/* The whole of it, to be freed; or NULL. Rows that are damaged become free. */
struct table *anchor_copy_table(const struct target *target, uint64_t address,
				struct error *err);
