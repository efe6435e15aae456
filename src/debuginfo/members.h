/* From an offset in a value to the member that lies there. */
#pragma once

#include "base/text.h"
#include "debuginfo/image.h"

/* The size of TYPE, which may only be declared. 0 if it is unknown. */
uint64_t member_type_size(struct image *image, Dwarf_Die *type);

/*
 * Extend PATH, as in `queue.items[3]`, to the member of TYPE at OFFSET. Return
 * whether an object with a vtable may start there.
 */
bool member_at(struct image *image, Dwarf_Die *type, uint64_t offset,
	       struct text *path);
