/*
 * Finds the member at an address, from the type of the object or global that
 * holds it. The member's name is added to PATH, unless that is NULL.
 */
#pragma once

#include "debuginfo/members.h"
#include "heap/address_map.h"

/* OBJECT is the address of a whole object of CLASS. */
struct member field_of_object(struct address_map *map, struct cxx_class *class,
			      uint64_t object, uint64_t address,
			      struct text *path);

struct member field_of_global(const struct place *place, uint64_t address,
			      struct text *path);
