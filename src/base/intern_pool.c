#include "base/intern_pool.h"

#include "base/bytes.h"

#include <stdlib.h>

static uint64_t hash_bytes(const char *bytes, size_t size)
{
	uint64_t hash = size;

	for (size_t at = 0; at < size; at += 8)
		hash = hash_mix(hash ^ bytes_load(bytes + at,
						  size - at < 8 ? size - at : 8,
						  false));
	return hash;
}

const struct pooled *pool_intern(struct map *pool, const void *bytes,
				 size_t size)
{
	uint64_t key = hash_bytes(bytes, size);
	struct pooled *item;

	/* Where hashes collide, the later one takes the next free key. */
	for (; (item = map_get(pool, key)); key++)
		if (item->size == size && memcmp(item->bytes, bytes, size) == 0)
			return item;

	item = map_put_new(pool, key, sizeof(*item) + size + 1);
	if (!item)
		return NULL;
	*item = (struct pooled){ pool->count - 1, size };
	memcpy(item->bytes, bytes, size);
	return item;
}

void pool_fini(struct map *pool)
{
	map_fini(pool, free);
}

const char *pool_string(struct map *pool, const char *string)
{
	const struct pooled *kept =
		string ? pool_intern(pool, string, strlen(string)) : NULL;

	return kept ? kept->bytes : NULL;
}
