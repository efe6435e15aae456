/*
 * Decides whether a vtable pointer in live memory belongs to a real object. A
 * buffer that was never filled still has the pointers of earlier objects.
 */
#pragma once

#include "heap/object.h"

enum evidence {
	EVIDENCE_NONE,	  /* no type says what is there */
	EVIDENCE_FOR,	  /* a type has an object there */
	EVIDENCE_AGAINST, /* a type has something else there */
};

/* PLACE is a block or a global of known size, and OBJECT fits in it. */
enum evidence stale_vtable_check(struct address_map *map,
				 const struct place *place,
				 const struct object *object);
