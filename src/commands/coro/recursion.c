#include "commands/coro/recursion.h"

#include <string.h>

enum {
	CYCLE_MAX = 32,
	/* A short recursion is easier to read as it is. */
	HIDDEN_MIN = 16,
	REPEATS_MIN = 3,
};

struct fold fold_next(const void *items, size_t count, size_t item_size)
{
	for (size_t size = 1; size <= CYCLE_MAX && size <= count / 2; size++) {
		size_t bytes = size * item_size;
		size_t repeats = 0;

		while ((repeats + 2) * size <= count &&
		       memcmp(items,
			      (const char *)items + (repeats + 1) * bytes,
			      bytes) == 0)
			repeats++;
		if (repeats >= REPEATS_MIN && repeats * size >= HIDDEN_MIN)
			return (struct fold){ size, repeats };
	}
	return (struct fold){ 1, 0 };
}
