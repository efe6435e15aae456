#include "base/map.h"

#include "base/headroom.h"
#include "base/no_memory.h"

#include <stdlib.h>

static bool grow(struct map *map)
{
	struct map grown = {
		.count = map->count,
		.capacity = map->capacity ? map->capacity * 2 : 16,
	};

	if (headroom_to_grow(grown.capacity * sizeof(*grown.entries)))
		grown.entries = calloc(grown.capacity, sizeof(*grown.entries));
	if (!grown.entries)
		return false;
	for (size_t i = 0; i < map->capacity; i++)
		if (map->entries[i].value)
			*map_slot(&grown, map->entries[i].key) =
				map->entries[i];
	free(map->entries);
	*map = grown;
	return true;
}

bool map_put(struct map *map, uint64_t key, void *value)
{
	if (map->count * 4 >= map->capacity * 3 && !grow(map))
		return false;

	struct map_entry *slot = map_slot(map, key);

	map->count += !slot->value;
	*slot = (struct map_entry){ key, value };
	return true;
}

void *map_put_new(struct map *map, uint64_t key, size_t size)
{
	void *value = calloc(1, size);

	if (no_memory_unless(value && map_put(map, key, value)))
		return value;
	free(value);
	return NULL;
}

void map_fini(struct map *map, void (*release)(void *value))
{
	for (size_t i = 0; release && i < map->capacity; i++)
		if (map->entries[i].value)
			release(map->entries[i].value);
	free(map->entries);
	*map = (struct map){ 0 };
}
