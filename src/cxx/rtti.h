/* Reads a std::type_info, as the Itanium C++ ABI lays it out. */
#pragma once

#include "inferior/target.h"

/* Add to OUT the mangled name in the type_info at INFO. */
bool rtti_read_name(struct target *target, uint64_t info, struct text *out);

/*
 * Find the direct bases in the type_info at INFO. The pointers to their
 * type_infos start at *FIRST, and are two words apart.
 */
bool rtti_find_bases(struct target *target, uint64_t info, uint64_t *first,
		     uint64_t *count);
