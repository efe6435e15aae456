/* The dynamic linker's list of libraries, for a target with no mappings. */
#pragma once

#include "inferior/target.h"

struct link_entry {
	const char *path;
	uint64_t bias;
	uint64_t dynamic; /* where its dynamic section is */
};

typedef bool link_visit(struct target *target, const struct link_entry *entry,
			struct error *err);

/* Visit the libraries of TARGET's program, as far as the list can be read. */
bool link_map_each(struct target *target, link_visit *visit, struct error *err);
