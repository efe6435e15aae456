/* Finding the agent in a target, and copying its table out. */
#pragma once

#include "collect/table.h"
#include "target/target.h"

/*
 * Fill OUT from the agent's data. It needs no file, so a core is read without
 * the agent that it had. False if there is no agent.
 */
bool anchor_find(struct target *target, struct table_anchor *out);

/*
 * A checked copy of the table at ADDRESS, in our byte order, to be freed; or
 * NULL. Its rows are left out unless WITH_ROWS.
 */
struct table *anchor_copy_table(const struct target *target, uint64_t address,
				bool with_rows, struct error *err);
