/* A profile's stacks as lists of function names, as flame graphs show them. */
#pragma once

#include "export/profile/profile.h"

#define PATH_KERNEL_MARK "_[k]"

struct path {
	uint64_t count;
	size_t depth; /* at least 1 */
	/*
	 * Root first, printable and without `;`. Equal names are one pointer.
	 */
	const char **names;
};

struct paths {
	ARRAY(struct path) list; /* distinct, and sorted by their names */
	uint64_t total;
	struct map names, names_by_frame;
};

/* If memory runs out, PATHS is empty. */
void paths_init(struct paths *paths, const struct profile *profile);
void paths_fini(struct paths *paths);

/* The length of the common prefix of A and B. */
size_t path_shared(const struct path *a, const struct path *b);
