/* The boxes of a flame graph: one for each run of paths that start alike. */
#pragma once

#include "export/profile/paths.h"

/* What a browser still shows with ease. */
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
	size_t deepest; /* the depth of the longest path */
	uint64_t least; /* boxes with a lower count were left out */
};

/* False means no memory. FLAME needs flame_fini after that too. */
bool flame_init(struct flame *flame, const struct profile *profile);
void flame_fini(struct flame *flame);
