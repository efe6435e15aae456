/* Group coroutines by their stack or by a key, and show each group once. */
#pragma once

#include "commands/command.h"
#include "coro/selection.h"

enum grouping {
	GROUP_BY_CID,
	GROUP_BY_START,
	GROUP_BY_STATE,
	GROUP_BY_STREAM,
	GROUP_BY_HANDLER,
	GROUP_BY_IP,
	GROUP_BY_PEER,
	GROUP_BY_WHERE,
	GROUP_BY_STACK, /* and state */
};

/* Answer with the LIMIT largest groups of CHOSEN. */
bool groups_answer(struct request *request, const struct selection *chosen,
		   enum grouping by, uint64_t limit, struct error *err);

/* For a terminal: one line for each of the LIMIT largest groups by stack. */
bool groups_write_table(struct request *request, const struct selection *chosen,
			uint64_t limit, struct error *err);
