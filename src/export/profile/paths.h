/* A profile's stacks by their names alone, as flame graphs show them. */
#pragma once

#include "export/profile/profile.h"

#define PATH_KERNEL_MARK "_[k]"

struct path {
	uint64_t count;
	size_t depth; /* at least 1 */
	/* Root first, printable and without `;`. Equal ones are one pointer. */
	const char **names;
};

struct paths {
	ARRAY(struct path) list; /* distinct, and in order name by name */
	uint64_t total;
	struct map names, names_by_frame;
};

/* False means no memory. PATHS needs paths_fini after that too. */
bool paths_init(struct paths *paths, const struct profile *profile);
void paths_fini(struct paths *paths);

/* How many names A and B start with in common. */
size_t path_shared(const struct path *a, const struct path *b);
