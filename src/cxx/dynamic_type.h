/* The class of a C++ object, from its vtable's RTTI or else its symbol. */
#pragma once

#include "inferior/target.h"

struct dynamic_type {
	char *name;	/* NULL if the word is not a vtable pointer */
	int64_t to_top; /* the offset from that pointer to the whole object */
};

/* A cache. To start one, zero it and set TARGET. */
struct dynamic_types {
	struct target *target;
	struct map by_vtable;
};

void dynamic_types_fini(struct dynamic_types *types);

/* The type of the object or base subobject at ADDRESS, or NULL. */
const struct dynamic_type *dynamic_type_at(struct dynamic_types *types,
					   uint64_t address);
