/* Whether a vtable pointer starts an object. */
#pragma once

#include "heap/address_map.h"

enum {
	OBJECT_CANDIDATES_MAX = 8
};

enum object_state {
	OBJECT_UNKNOWN,
	OBJECT_LIVE,
	OBJECT_FREED,
};

struct object {
	uint64_t address;	 /* of the whole */
	uint64_t size;		 /* 0 if unknown */
	struct cxx_class *class; /* NULL if there is no object */
	uint8_t state, kind;	 /* KIND is its place's */
	bool embedded;		 /* it does not start its block or variable */

	/* The other classes that fit what remains of a freed one. */
	uint8_t other_count;
	struct cxx_class *others[OBJECT_CANDIDATES_MAX - 1];
};

/* The object, if any, that starts with POINT at ADDRESS, in PLACE. */
struct object object_at(struct address_map *map, const struct place *place,
			uint64_t address, const struct vtable_point *point);

/* The object that holds ADDRESS: the one that starts PLACE, or the nearest. */
struct object object_around(struct address_map *map, const struct place *place,
			    uint64_t address);
