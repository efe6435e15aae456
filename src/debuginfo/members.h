/* Finds the member of a type that lies at an offset. */
#pragma once

#include "base/text.h"
#include "debuginfo/image.h"

enum member_kind {
	MEMBER_UNKNOWN, /* padding, or a part that DWARF does not describe */
	MEMBER_POINTER,
	MEMBER_NUMBER,
	MEMBER_BUFFER, /* an array of bytes or of other numbers */
};

/* A zeroed one is unknown. */
struct member {
	enum member_kind kind;
	bool starts_object; /* an object with a vtable may start there */
	bool in_union;
	bool in_array;
	struct image *image;
	Dwarf_Die type; /* of the innermost member */

	/* If it is part of a standard container: the type of the elements. */
	Dwarf_Die element;
};

/* The size of TYPE, which may be just a declaration. 0 if it is unknown. */
uint64_t member_type_size(struct image *image, Dwarf_Die *type);

/* Find the member at OFFSET. Append to PATH, if given, as in `a.items[3]`. */
struct member member_at(struct image *image, Dwarf_Die *type, uint64_t offset,
			struct text *path);
