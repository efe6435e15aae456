/* Lists that --limit may cut, and how an answer says that it has. */
#pragma once

#include "base/text.h"
#include "command/emit.h"

enum {
	LIMIT_LISTS_MAX = 8 /* in one answer */
};

/* A zeroed one has no lists. */
struct limits {
	struct {
		const char *name;
		uint64_t rows;
	} lists[LIMIT_LISTS_MAX];
	size_t count;
	bool cut;
};

/*
 * Return how many of its ROWS the list NAME keeps under LIMIT, and note that
 * for limit_emit. NAME is its JSON key, and must outlive LIMITS.
 */
size_t limit_cut(struct limits *limits, const char *name, size_t rows,
		 uint64_t limit);

/* If there are any lists: `limited`, and NAME_before_limit for each. */
void limit_emit(const struct limits *limits, struct emitter *to);

/* If KEPT is below ROWS, a line such as `2 of 9 groups; see --limit.` */
void limit_write(size_t kept, size_t rows, const char *noun, struct text *out);
