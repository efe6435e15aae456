/*
 * The class of a freed object. Its destructors leave the vtable pointers of
 * bases, and the allocator overwrites the first.
 */
#pragma once

#include "heap/object.h"

/* The object, if any, that left POINT at ADDRESS, in the freed PLACE. */
struct object remains_infer(struct atlas *atlas, const struct place *place,
			    uint64_t address, const struct vtable_point *point);

/* Whether freeing always leaves some vtable pointer of VTABLE's objects. */
bool remains_are_left(const struct atlas *atlas, const struct vtable *vtable);
