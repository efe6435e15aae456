/*
 * From an address to its compilation unit and function in the DWARF. libdw's
 * own lookup needs .debug_aranges, which Clang omits, and then walks the whole
 * unit for each address.
 */
#pragma once

#include "base/array.h"
#include "base/map.h"

#include <elfutils/libdw.h>

struct image;

struct die_range {
	uint64_t start, end;
	Dwarf_Die die;
};

struct die_ranges {
	ARRAY(struct die_range) list;
};

struct unit_index {
	struct die_ranges units;
	struct map functions; /* unit offset -> struct die_ranges */
	bool built;
};

void unit_index_fini(struct unit_index *index);

bool unit_at(struct image *image, uint64_t address, Dwarf_Die *unit);

/* The function of UNIT whose own code, not an inlined call's, holds ADDRESS. */
bool unit_function_at(struct image *image, Dwarf_Die *unit, uint64_t address,
		      Dwarf_Die *function);

/*
 * The DIE that holds UNIT's children. With split DWARF it is in another file.
 */
Dwarf_Die unit_contents(Dwarf_Die *unit);

/* Step through the children of a DIE. *CHILD starts zeroed. */
bool die_next_child(Dwarf_Die *parent, Dwarf_Die *child);
