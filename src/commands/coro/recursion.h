/* Find deep recursion in a stack, so that it can be printed once. */
#pragma once

#include <stddef.h>

/* A run of items that occurs REPEATS more times right after itself. */
struct fold {
	size_t size;
	size_t repeats;
};

/*
 * The run that starts at ITEMS, which are equal where their bytes are. With no
 * recursion worth folding there, it is one item that does not repeat.
 */
struct fold fold_next(const void *items, size_t count, size_t item_size);
