/* Interned runs of bytes, kept in a map: equal ones are one numbered object. */
#pragma once

#include "base/map.h"

struct pooled {
	size_t number; /* in order of first appearance, from 0 */
	size_t size;
	_Alignas(uint64_t) char bytes[]; /* followed by a NUL */
};

/* NULL means no memory. POOL->count grows if BYTES are new. */
const struct pooled *pool_intern(struct map *pool, const void *bytes,
				 size_t size);

/* The same for a string. NULL gives NULL too. */
const char *pool_string(struct map *pool, const char *string);

void pool_fini(struct map *pool);
