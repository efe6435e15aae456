/* A list of rows in an answer, streamed as text or data and cut to --limit. */
#pragma once

#include "commands/command.h"

struct list {
	const char *key;  /* of its array in JSON, such as "groups" */
	const char *noun; /* for one row in text, such as "group" */
	size_t count;	  /* of its rows, before the limit */
	uint64_t limit;

	/* Add row number INDEX to the answer. */
	bool (*show_row)(void *context, size_t index, struct error *err);
	void *context;
};

/*
 * Show the rows up to the limit. If that leaves some out, the answer says so:
 * text with a last line, and JSON with `limited` and KEY_before_limit.
 */
bool list_show(struct request *request, const struct list *list,
	       struct error *err);
