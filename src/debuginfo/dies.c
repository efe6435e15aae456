#include "debuginfo/dies.h"

#include "debuginfo/libdw_memory.h"

#include <dwarf.h>
#include <stddef.h>

/* Skip units of a DWARF version that libdw does not know: they have no DIE. */
bool die_next_unit(Dwarf *dwarf, Dwarf_Die *unit)
{
	for (Dwarf_CU *at = unit->cu;
	     dwarf && libdw_memory_step(unit) &&
	     dwarf_get_units(dwarf, at, &at, NULL, NULL, unit, NULL) == 0;)
		if (unit->addr)
			return true;
	return false;
}

bool die_next_child(Dwarf_Die *parent, Dwarf_Die *child)
{
	if (!libdw_memory_step(parent))
		return false;
	if (child->addr)
		return dwarf_siblingof(child, child) == 0;
	return dwarf_child(parent, child) == 0;
}

bool die_is_skeleton(Dwarf_Die *unit)
{
	uint8_t type;

	return dwarf_cu_info(unit->cu, NULL, &type, NULL, NULL, NULL, NULL,
			     NULL) == 0 &&
	       type == DW_UT_skeleton;
}

Dwarf_Die die_contents(Dwarf_Die *unit)
{
	Dwarf_Die split = { 0 };

	if (die_is_skeleton(unit))
		dwarf_cu_info(unit->cu, NULL, NULL, NULL, &split, NULL, NULL,
			      NULL);
	return split.addr ? split : *unit;
}

bool die_number(Dwarf_Die *die, unsigned name, Dwarf_Word *out)
{
	Dwarf_Attribute attribute;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), out) == 0;
}

const char *die_string(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr(die, name, &attribute));
}

bool die_type(Dwarf_Die *die, Dwarf_Die *out)
{
	Dwarf_Attribute attribute;

	return libdw_memory_step(die) &&
	       dwarf_formref_die(
		       dwarf_attr_integrate(die, DW_AT_type, &attribute),
		       out) &&
	       dwarf_peel_type(out, out) == 0;
}
