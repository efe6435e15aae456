/* Growable arrays. A zeroed one is empty. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define ARRAY(type)                                                            \
	struct {                                                               \
		type *items;                                                   \
		size_t count, capacity;                                        \
	}

/* Move ITEMS to a larger block and return it. NULL leaves ITEMS as it was. */
void *array_grow(void *items, size_t *capacity, size_t item_size);

/* Append a value, which may move the items. False means no memory. */
#define array_add(array, ...)                                                  \
	({                                                                     \
		__auto_type array_ = (array);                                  \
		void *items_ = array_->items;                                  \
		if (array_->count == array_->capacity)                         \
			items_ = array_grow(items_, &array_->capacity,         \
					    sizeof(*array_->items));           \
		if (items_) {                                                  \
			array_->items = items_;                                \
			array_->items[array_->count++] = (__VA_ARGS__);        \
		}                                                              \
		items_ != NULL;                                                \
	})

#define array_each(item, array)                                                \
	for (__typeof__(*(array)->items) *item = (array)->items;               \
	     item && item < (array)->items + (array)->count; item++)

#define array_last(array) (&(array)->items[(array)->count - 1])

/* Remove each ITEM for which CONDITION is false, and keep the order. */
#define array_keep_if(item, array, condition)                                  \
	do {                                                                   \
		size_t kept_ = 0;                                              \
		array_each (item, array)                                       \
			if (condition)                                         \
				(array)->items[kept_++] = *item;               \
		(array)->count = kept_;                                        \
	} while (0)

#define array_sort(array, compare)                                             \
	do {                                                                   \
		if ((array)->count > 1)                                        \
			qsort((array)->items, (array)->count,                  \
			      sizeof(*(array)->items), compare);               \
	} while (0)

#define array_fini(array)                                                      \
	do {                                                                   \
		free((array)->items);                                          \
		(array)->items = NULL;                                         \
		(array)->count = (array)->capacity = 0;                        \
	} while (0)

/* The same for an array of pointers, each of which is freed. */
#define array_fini_owned(array)                                                \
	do {                                                                   \
		array_each (item_, array)                                      \
			free(*item_);                                          \
		array_fini(array);                                             \
	} while (0)

/*
 * If the first member of each item is a uint64_t address, the array can be
 * sorted with array_by_address. array_floor then gives the last item at or
 * below ADDRESS, or NULL.
 */
int array_by_address(const void *a, const void *b);
void *array_search_floor(void *items, size_t count, size_t item_size,
			 uint64_t address);

#define array_floor(array, address)                                            \
	((__typeof__((array)->items))array_search_floor(                       \
		(array)->items, (array)->count, sizeof(*(array)->items),       \
		address))

/* As array_floor, but look near index *HINT first, and update *HINT. */
void *array_search_near(void *items, size_t count, size_t item_size,
			uint64_t address, size_t *hint);

#define array_floor_near(array, address, hint)                                 \
	((__typeof__((array)->items))array_search_near(                        \
		(array)->items, (array)->count, sizeof(*(array)->items),       \
		address, hint))
