/* AddressSanitizer's own data, which points to much and holds nothing. */
#pragma once

#include "heap/address_map.h"

/* Whether the word at ADDRESS, in PLACE, is part of that. */
bool asan_records_hold(struct address_map *map, const struct place *place,
		       uint64_t address);
