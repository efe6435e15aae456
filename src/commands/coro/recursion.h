/* Find deep recursion in a stack, so that it can be printed once. */
#pragma once

#include <stddef.h>

/* A run of items that occurs REPEATS more times right after itself. */
struct fold {
	size_t size;
	size_t repeats;
};

/*
 * Find the repeating run at the start of ITEMS, which are compared by their
 * bytes. If there is none worth folding, return one item with no repeats.
 */
struct fold fold_next(const void *items, size_t count, size_t item_size);
