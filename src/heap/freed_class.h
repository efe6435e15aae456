/*
 * The class of a freed object. Its destructors leave the vtable pointers of
 * bases, and the allocator overwrites the first.
 */
#pragma once

#include "heap/object.h"

/* The object, if any, that left POINT at ADDRESS, in the freed PLACE. */
struct object freed_class_infer(struct address_map *map,
				const struct place *place, uint64_t address,
				const struct vtable_point *point);

/* Whether freeing always leaves some vtable pointer of VTABLE's objects. */
bool freed_class_is_recoverable(const struct address_map *map,
				const struct vtable *vtable);
