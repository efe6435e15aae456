/* Lists that --limit may cut, and how an answer says that it has. */
#pragma once

#include "base/text.h"
#include "output/emit.h"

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

/* The list whose JSON key is NAME, which outlives LIMITS, has KEPT of ROWS. */
void limit_note(struct limits *limits, const char *name, size_t rows,
		size_t kept);

/* Return how many of its ROWS that list keeps under LIMIT, and note it. */
static inline size_t limit_cut(struct limits *limits, const char *name,
			       size_t rows, uint64_t limit)
{
	size_t kept = rows > limit ? limit : rows;

	limit_note(limits, name, rows, kept);
	return kept;
}

/* If there are any lists: `limited`, and NAME_before_limit for each. */
void limit_emit(const struct limits *limits, struct emitter *to);

/* If KEPT is below ROWS, a line such as `2 of 9 groups; see --limit.` */
void limit_write(size_t kept, size_t rows, const char *noun, struct text *out);
