/* The most believable chain of pointers from a root to an object. */
#pragma once

#include "heap/references.h"

/*
 * Fill OUT with a chain from a coroutine, a thread or a global to REFERENT: of
 * those with the least doubt, a shortest. It stays empty if none is found;
 * OUT->limited says that chains that might be better were not followed.
 */
bool chain_find(struct address_map *map, const struct referent *referent,
		struct references *out, struct error *err);
