#include "debuginfo/units.h"

#include "debuginfo/image.h"

#include <dwarf.h>

enum { NESTING_MAX = 64 };

static void free_ranges(void *value)
{
	struct die_ranges *ranges = value;

	if (ranges)
		array_fini(&ranges->list);
	free(ranges);
}

void unit_index_fini(struct unit_index *index)
{
	array_fini(&index->units.list);
	map_fini(&index->functions, free_ranges);
}

static bool add_ranges(struct die_ranges *ranges, Dwarf_Die *die)
{
	Dwarf_Addr base;
	Dwarf_Addr start;
	Dwarf_Addr end;

	for (ptrdiff_t at = 0;
	     (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
		/* The linker puts discarded code at address 0 or 1. */
		if (start > 1 && start < end &&
		    !array_add(&ranges->list,
			       (struct die_range){ start, end, *die }))
			return false;
	}
	return true;
}

static bool find_range(struct die_ranges *ranges, uint64_t address,
		       Dwarf_Die *out)
{
	const struct die_range *range = array_floor(&ranges->list, address);

	if (!range || address >= range->end)
		return false;
	*out = range->die;
	return true;
}

static bool index_units(Dwarf *dwarf, struct die_ranges *units)
{
	for (Dwarf_Die die = { 0 }; die_next_unit(dwarf, &die);)
		if (!add_ranges(units, &die)) {
			array_fini(&units->list);
			return no_memory_note();
		}
	array_sort(&units->list, array_by_address);
	return true;
}

bool unit_at(struct image *image, uint64_t address, Dwarf_Die *unit)
{
	struct unit_index *index = &image->units;
	Dwarf *dwarf = image_dwarf(image);

	if (!dwarf)
		return false;
	if (!index->built)
		index->built = index_units(dwarf, &index->units);
	return find_range(&index->units, address, unit);
}

static bool index_functions(Dwarf_Die *scope, struct die_ranges *functions,
			    unsigned depth)
{
	for (Dwarf_Die die = { 0 }; die_next_child(scope, &die);) {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_subprogram && !add_ranges(functions, &die))
			return false;

		/* Lambdas and local classes are defined inside functions. */
		bool local_class = depth > 0 && (tag == DW_TAG_class_type ||
						 tag == DW_TAG_structure_type);
		bool may_hold_code = tag == DW_TAG_namespace ||
				     tag == DW_TAG_subprogram ||
				     tag == DW_TAG_lexical_block || local_class;

		if (may_hold_code && depth < NESTING_MAX &&
		    !index_functions(&die, functions, depth + 1))
			return false;
	}
	return true;
}

bool unit_function_at(struct image *image, Dwarf_Die *unit, uint64_t address,
		      Dwarf_Die *function)
{
	struct map *known = &image->units.functions;
	struct die_ranges *functions = map_get(known, dwarf_dieoffset(unit));

	if (!functions) {
		Dwarf_Die contents = die_contents(unit);

		functions = calloc(1, sizeof(*functions));
		if (!functions || !index_functions(&contents, functions, 0) ||
		    !map_put(known, dwarf_dieoffset(unit), functions)) {
			free_ranges(functions);
			return no_memory_note();
		}
		array_sort(&functions->list, array_by_address);
	}
	return find_range(functions, address, function);
}
