/* How an answer reports that --limit has cut its lists. */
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

/* Record that the list NAME shows KEPT of ROWS. NAME must outlive LIMITS. */
void limit_note(struct limits *limits, const char *name, size_t rows,
		size_t kept);

/* Return how many of ROWS to show under LIMIT, and call limit_note. */
static inline size_t limit_cut(struct limits *limits, const char *name,
			       size_t rows, uint64_t limit)
{
	size_t kept = rows > limit ? limit : rows;

	limit_note(limits, name, rows, kept);
	return kept;
}

/* Emit `limited`, and NAME_before_limit for each list, if there are any. */
void limit_emit(const struct limits *limits, struct emitter *to);

/* If rows were cut, write a line such as `2 of 9 groups; see --limit.` */
void limit_write(size_t kept, size_t rows, const char *noun, struct text *out);
