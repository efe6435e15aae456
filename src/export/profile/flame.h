/* The boxes of a flame graph. Paths with a common prefix share its boxes. */
#pragma once

#include "export/profile/paths.h"

/* A browser can show this much without slowing down. */
enum {
	FLAME_ROWS_MAX = 200,
	FLAME_BOXES_MAX = 50000,
};

struct flame_box {
	const char *name;
	uint64_t start, count;
	unsigned row; /* row 0 has one box, for everything */
};

struct flame {
	struct paths paths;
	ARRAY(struct flame_box) boxes; /* from the left, callers first */
	unsigned rows;
	size_t deepest;	    /* the depth of the longest path */
	uint64_t min_count; /* boxes with a lower count were left out */
};

/* If memory runs out, FLAME has only some of the boxes. */
void flame_init(struct flame *flame, const struct profile *profile);
void flame_fini(struct flame *flame);
