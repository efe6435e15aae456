/*
 * What the word at an address is, by the type of the object or the global that
 * holds it. PATH, unless it is NULL, gets the name of that member.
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
