/* A hash table from 64-bit keys to pointers. A zeroed one is empty. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct map_entry {
	uint64_t key;
	void *value; /* NULL in a free slot */
};

struct map {
	struct map_entry *entries;
	size_t count, capacity;
};

static inline uint64_t hash_mix(uint64_t value)
{
	value *= 0x9e3779b97f4a7c15;
	return value ^ (value >> 32);
}

static inline struct map_entry *map_slot(const struct map *map, uint64_t key)
{
	size_t mask = map->capacity - 1;
	size_t at = hash_mix(key) & mask;

	while (map->entries[at].value && map->entries[at].key != key)
		at = (at + 1) & mask;
	return &map->entries[at];
}

static inline void *map_get(const struct map *map, uint64_t key)
{
	return map->count ? map_slot(map, key)->value : NULL;
}

/* The next entry in use after ENTRY, or the first if that is NULL; or NULL. */
static inline struct map_entry *map_next(const struct map *map,
					 struct map_entry *entry)
{
	for (size_t at = entry ? entry - map->entries + 1 : 0;
	     at < map->capacity; at++)
		if (map->entries[at].value)
			return &map->entries[at];
	return NULL;
}

/* Loop over the entries, in no order. */
#define map_each(entry, map)                                                   \
	for (struct map_entry *entry = NULL; (entry = map_next(map, entry));)

/* Set or replace KEY. VALUE is not NULL. False means no memory. */
bool map_put(struct map *map, uint64_t key, void *value);

/* Give KEY a new zeroed value of SIZE bytes, or note a lack of memory. */
void *map_put_new(struct map *map, uint64_t key, size_t size);

/* Empty MAP, passing each value to RELEASE unless that is NULL. */
void map_fini(struct map *map, void (*release)(void *value));
