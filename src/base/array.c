#include "base/array.h"

#include "base/headroom.h"
#include "base/util.h"

void *array_grow(void *items, size_t *capacity, size_t item_size)
{
	size_t wanted = *capacity ? *capacity * 2 : 8;
	void *grown = headroom_to_grow((uint64_t)wanted * item_size)
			      ? reallocarray(items, wanted, item_size)
			      : NULL;

	if (grown)
		*capacity = wanted;
	return grown;
}

int array_by_address(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

void *array_search_floor(void *items, size_t count, size_t item_size,
			 uint64_t address)
{
	size_t low = 0;
	size_t high = count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (*(uint64_t *)((char *)items + middle * item_size) <=
		    address)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? (char *)items + (low - 1) * item_size : NULL;
}

void *array_search_near(void *items, size_t count, size_t item_size,
			uint64_t address, size_t *hint)
{
	enum { NEAR = 4 };
	size_t first = *hint > NEAR ? *hint - NEAR : 0;
	size_t end = first + 2 * (size_t)NEAR;
	char *found = NULL;

	if (!items)
		return NULL;
	if (end < count &&
	    address < *(uint64_t *)((char *)items + end * item_size))
		found = array_search_floor((char *)items + first * item_size,
					   end - first, item_size, address);
	found = found ?: array_search_floor(items, count, item_size, address);
	if (found)
		*hint = (found - (char *)items) / item_size;
	return found;
}
