/* Finds the DWARF type of a global variable from its address. */
#pragma once

#include "base/map.h"

#include <elfutils/libdw.h>

struct image;

struct global_index {
	struct map variables; /* address -> Dwarf_Die */
	bool built;
};

void global_index_fini(struct global_index *index);

/* ADDRESS is where the variable starts. The first call reads every unit. */
bool global_type(struct image *image, uint64_t address, Dwarf_Die *out);
