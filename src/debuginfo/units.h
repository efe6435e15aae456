/*
 * Finds the compilation unit and the function of an address. libdw's own lookup
 * needs .debug_aranges, which Clang omits, and then walks the whole unit for
 * each address.
 */
#pragma once

#include "base/array.h"
#include "base/map.h"
#include "debuginfo/dies.h"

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

/* The function of UNIT that holds ADDRESS. Inlined calls do not count. */
bool unit_function_at(struct image *image, Dwarf_Die *unit, uint64_t address,
		      Dwarf_Die *function);
