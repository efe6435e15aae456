/* Struct layouts from DWARF. */
#pragma once

#include "debuginfo/module.h"

/*
 * Find struct or class TAG at the top level of a unit whose source file is
 * called FILE_NAME. If FILE_NAME is NULL, search every unit, which reads all of
 * the image's DWARF.
 */
bool type_find(struct image *image, const char *file_name, const char *tag,
	       Dwarf_Die *out);

/* Find a class NAME that is in no namespace, without class_named's index. */
bool type_find_class(const struct module *module, const char *name,
		     Dwarf_Die *out);

bool type_member_offset(Dwarf_Die *type, const char *member, uint64_t *offset);
