/* Finds the most reliable chain of pointers from a root to an object. */
#pragma once

#include "heap/references.h"

/*
 * Fill OUT with a chain from a coroutine, a thread or a global to REFERENT: the
 * shortest of the least doubtful chains. OUT stays empty if there is none.
 * OUT->limited means that a chain that might be better was not followed.
 */
bool chain_find(struct address_map *map, const struct referent *referent,
		struct references *out, struct error *err);
