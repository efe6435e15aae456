/* Interned byte strings, kept in a map. Equal strings share one object. */
#pragma once

#include "base/map.h"

struct pooled {
	size_t number; /* in order of first appearance, from 0 */
	size_t size;
	_Alignas(uint64_t) char bytes[]; /* followed by a NUL */
};

/* NULL means no memory, which is noted. POOL->count grows if BYTES are new. */
const struct pooled *pool_intern(struct map *pool, const void *bytes,
				 size_t size);

/* Intern a C string. If STRING is NULL, so is the result. */
const char *pool_string(struct map *pool, const char *string);

void pool_fini(struct map *pool);
