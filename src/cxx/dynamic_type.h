/* The class of a C++ object, from its vtable's RTTI or else its symbol. */
#pragma once

#include "inferior/target.h"

struct dynamic_type {
	char *name;	/* NULL where the word is no vtable pointer */
	int64_t to_top; /* from that pointer to the whole object */
};

/* A zeroed one, given its target, is empty. */
struct dynamic_types {
	struct target *target;
	struct map by_vtable;
};

void dynamic_types_fini(struct dynamic_types *types);

/* That of the object, or base of one, at ADDRESS; NULL if it is none. */
const struct dynamic_type *dynamic_type_at(struct dynamic_types *types,
					   uint64_t address);

/* Add to OUT the mangled name in the type_info at INFO. */
bool dynamic_type_read_name(struct target *target, uint64_t info,
			    struct text *out);
