/* Decides whether a vtable pointer in memory starts a real C++ object. */
#pragma once

#include "heap/address_map.h"

enum { OBJECT_CANDIDATES_MAX = 8 };

enum object_state {
	OBJECT_UNKNOWN,
	OBJECT_LIVE,
	OBJECT_FREED,
};

struct object {
	uint64_t address;	 /* of the whole object */
	uint64_t size;		 /* 0 if unknown */
	struct cxx_class *class; /* NULL if there is no object */
	uint8_t state, kind;	 /* an object_state and a place_kind */
	bool embedded;		 /* it does not start its block or variable */

	/*
	 * For a freed object: other classes that fit its remains equally well.
	 */
	uint8_t alternative_count;
	struct cxx_class *alternatives[OBJECT_CANDIDATES_MAX - 1];
};

/* The object, if any, at ADDRESS in PLACE, whose vtable pointer is POINT. */
struct object object_at(struct address_map *map, const struct place *place,
			uint64_t address, const struct vtable_point *point);

/* The object that holds ADDRESS: the one that starts PLACE, or the nearest. */
struct object object_around(struct address_map *map, const struct place *place,
			    uint64_t address);
