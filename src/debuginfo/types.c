#include "debuginfo/types.h"

#include "base/interrupt.h"

#include <dwarf.h>
#include <stdio.h>

enum { IMPORTS_MAX = 256 };

static bool defines(Dwarf_Die *die, const char *tag)
{
	return (dwarf_tag(die) == DW_TAG_structure_type ||
		dwarf_tag(die) == DW_TAG_class_type) &&
	       string_is(dwarf_diename(die), tag) &&
	       !dwarf_hasattr(die, DW_AT_declaration);
}

/* Search imported units too: dwz moves shared types into them. */
static bool search(Dwarf_Die *unit, const char *tag, int *imports_left,
		   Dwarf_Die *out)
{
	for (Dwarf_Die die = { 0 }; die_next_child(unit, &die);) {
		Dwarf_Attribute attribute;
		Dwarf_Die imported;

		if (defines(&die, tag)) {
			*out = die;
			return true;
		}
		if (dwarf_tag(&die) == DW_TAG_imported_unit &&
		    (*imports_left)-- > 0 &&
		    dwarf_formref_die(
			    dwarf_attr(&die, DW_AT_import, &attribute),
			    &imported) &&
		    search(&imported, tag, imports_left, out))
			return true;
	}
	return false;
}

static bool find_in_unit(Dwarf_Die *unit, const char *tag, Dwarf_Die *out)
{
	return search(unit, tag, &(int){ IMPORTS_MAX }, out);
}

bool type_find(struct image *image, const char *file_name, const char *tag,
	       Dwarf_Die *out)
{
	Dwarf *dwarf = image_dwarf(image);

	for (Dwarf_Die die = { 0 };
	     !interrupt_pending && die_next_unit(dwarf, &die);) {
		Dwarf_Die contents = die_contents(&die);
		const char *path = dwarf_diename(&contents);

		if ((!file_name ||
		     (path && string_is(path_name(path), file_name))) &&
		    find_in_unit(&contents, tag, out))
			return true;
	}
	return false;
}

/* Search only the unit of a constructor or destructor, which must have it. */
bool type_find_class(const struct module *module, const char *name,
		     Dwarf_Die *out)
{
	static const char *const functions[] = { "D2Ev", "D1Ev", "C2Ev" };
	struct image *image = module_debug_image(module);

	for (size_t i = 0; i < COUNT_OF(functions); i++) {
		char mangled[256];
		struct symbol symbol;
		Dwarf_Die unit;

		snprintf(mangled, sizeof(mangled), "_ZN%zu%s%s", strlen(name),
			 name, functions[i]);
		if (!module_symbol_named(module, mangled, &symbol) ||
		    !unit_at(image, symbol.address - module->bias, &unit))
			continue;
		unit = die_contents(&unit);
		if (find_in_unit(&unit, name, out))
			return true;
	}
	return false;
}

bool type_member_offset(Dwarf_Die *type, const char *member, uint64_t *offset)
{
	for (Dwarf_Die die = { 0 }; die_next_child(type, &die);)
		if (dwarf_tag(&die) == DW_TAG_member &&
		    string_is(dwarf_diename(&die), member))
			return die_number(&die, DW_AT_data_member_location,
					  offset);
	return false;
}
