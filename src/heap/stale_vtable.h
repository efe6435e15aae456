/*
 * Whether a vtable pointer in memory that is in use belongs to an object. A
 * buffer that was never filled still has those of the objects that were there.
 */
#pragma once

#include "heap/object.h"

enum evidence {
	EVIDENCE_NONE = 1, /* no type says what is there */
	EVIDENCE_FOR,
	EVIDENCE_AGAINST,
};

/* For OBJECT, which fits in PLACE: a block or a global of known extent. */
enum evidence stale_vtable_check(struct address_map *map,
				 const struct place *place,
				 const struct object *object);
