/* Struct layouts from DWARF. */
#pragma once

#include "debuginfo/image.h"

/* Find the definition of struct or class TAG at the top level of UNIT. */
bool type_find_in_unit(Dwarf_Die *unit, const char *tag, Dwarf_Die *out);

/*
 * Find it in a unit made from a source file called FILE_NAME, or in any unit
 * where FILE_NAME is NULL. The latter reads all of the image's DWARF.
 */
bool type_find(struct image *image, const char *file_name, const char *tag,
	       Dwarf_Die *out);

bool type_member_offset(Dwarf_Die *type, const char *member, uint64_t *offset);
