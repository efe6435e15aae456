#include "debuginfo/globals.h"

#include "base/interrupt.h"
#include "debuginfo/image.h"
#include "debuginfo/libdw_memory.h"

#include <dwarf.h>

enum {
	NESTING_MAX = 32,
	LOCATION_COST = 512, /* libdw keeps each location that it parses */
};

void global_index_fini(struct global_index *index)
{
	map_fini(&index->variables, free);
}

/* 0 unless VARIABLE has a fixed address. */
static uint64_t address_of(Dwarf_Die *variable)
{
	Dwarf_Attribute location;
	Dwarf_Attribute listed;
	Dwarf_Addr address;
	Dwarf_Block code;
	Dwarf_Op *ops;
	size_t count;

	if (!dwarf_attr(variable, DW_AT_location, &location) ||
	    dwarf_formblock(&location, &code) != 0 || !code.length ||
	    (*code.data != DW_OP_addr && *code.data != DW_OP_addrx &&
	     *code.data != DW_OP_GNU_addr_index) ||
	    !libdw_memory_take(LOCATION_COST) ||
	    dwarf_getlocation(&location, &ops, &count) != 0 || count != 1)
		return 0;
	if (ops->atom == DW_OP_addr)
		return ops->number;
	return dwarf_getlocation_attr(&location, ops, &listed) == 0 &&
			       dwarf_formaddr(&listed, &address) == 0
		       ? address
		       : 0;
}

static bool add_variable(struct global_index *index, Dwarf_Die *variable)
{
	uint64_t address = address_of(variable);

	if (!address || map_get(&index->variables, address))
		return true;

	Dwarf_Die *copy =
		map_put_new(&index->variables, address, sizeof(*copy));

	if (copy)
		*copy = *variable;
	return copy != NULL;
}

static bool add_scope(struct global_index *index, Dwarf_Die *scope,
		      unsigned depth)
{
	for (Dwarf_Die die = { 0 }; die_next_child(scope, &die);) {
		int tag = dwarf_tag(&die);
		bool is_scope = tag == DW_TAG_namespace ||
				tag == DW_TAG_subprogram ||
				tag == DW_TAG_lexical_block;

		if (tag == DW_TAG_variable && !add_variable(index, &die))
			return false;
		if (is_scope && depth < NESTING_MAX &&
		    !add_scope(index, &die, depth + 1))
			return false;
	}
	return true;
}

static bool build(struct global_index *index, Dwarf *dwarf)
{
	for (Dwarf_Die unit = { 0 }; die_next_unit(dwarf, &unit);) {
		Dwarf_Die contents = die_contents(&unit);

		if (interrupt_pending || !add_scope(index, &contents, 0))
			return false;
	}
	return true;
}

bool global_type(struct image *image, uint64_t address, Dwarf_Die *out)
{
	struct global_index *index = &image->globals;
	Dwarf *dwarf = image_dwarf(image);

	if (!dwarf)
		return false;
	if (!index->built)
		index->built = build(index, dwarf);

	Dwarf_Die *variable = map_get(&index->variables, address);

	return variable && die_type(variable, out);
}
