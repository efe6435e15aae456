/*
 * AddressSanitizer's own data. Its pointers are not the program's references.
 */
#pragma once

#include "heap/address_map.h"

/* Whether the word at ADDRESS, in PLACE, is part of that data. */
bool asan_records_hold(struct address_map *map, const struct place *place,
		       uint64_t address);
