/* From an offset in a value to the member that lies there. */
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
	bool starts_object; /* one with a vtable may start there */
	bool in_union;
	bool in_array;
	struct image *image;
	Dwarf_Die type; /* the innermost */

	/* What the std::map, std::list or the like that it is part of holds. */
	Dwarf_Die element;
};

/* The size of TYPE, which may only be declared. 0 if it is unknown. */
uint64_t member_type_size(struct image *image, Dwarf_Die *type);

/*
 * The member of TYPE at OFFSET. PATH, unless it is NULL, is extended to it, as
 * in `queue.items[3]`.
 */
struct member member_at(struct image *image, Dwarf_Die *type, uint64_t offset,
			struct text *path);
