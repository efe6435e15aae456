/*
 * Infers the class of a freed object. Its destructors reset the vtable pointers
 * to those of its bases, and free overwrites the first one. So we look for a
 * subclass that fits the remaining pointers and the block's size.
 */
#pragma once

#include "heap/object.h"

/* The object, if any, that left a pointer to POINT at ADDRESS, in PLACE. */
struct object freed_class_infer(struct address_map *map,
				const struct place *place, uint64_t address,
				const struct vtable_point *point);

/* Whether an object of VTABLE keeps some vtable pointer when it is freed. */
bool freed_class_is_recoverable(const struct address_map *map,
				const struct vtable *vtable);
