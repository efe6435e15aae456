/* Looking up functions of our own process, including hidden and static ones. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/*
 * Set the ADDRESSES of the COUNT NAMES that its program, or a library called
 * libst, has in its symbol tables.
 */
void own_symbols_find(const char *const *names, uint64_t *addresses,
		      size_t count);
