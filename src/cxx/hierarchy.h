/* The classes of a target that have vtables, and their bases. */
#pragma once

#include "inferior/target.h"

/*
 * An address point of a vtable: a value that a vtable pointer can have. OFFSET
 * is where that pointer lies in the whole object.
 */
struct vtable_point {
	uint64_t address, offset;
	const struct vtable *vtable;
};

/* A class can have several: one in each module that hides its symbols. */
struct vtable {
	struct cxx_class *class;
	ARRAY(struct vtable_point) points;
	bool abstract;
};

struct cxx_class {
	const char *name;
	struct image *image; /* where to look for its DWARF */
	ARRAY(struct cxx_class *) bases;
	bool bases_known;
	bool has_vtable;
	bool selected; /* see class_match_select */

	struct map evidence; /* by offset; the cache of heap/stale_vtable.c */

	/* Read these through the functions below. */
	const struct class_type *type;
	ARRAY(const struct vtable *) concrete;
	bool type_known, concrete_known;
};

struct hierarchy {
	struct target *target;
	struct map names;		   /* an intern pool */
	ARRAY(struct cxx_class *) classes; /* by the number of the name */
	ARRAY(struct vtable *) vtables;
	struct map points; /* by address */
};

/* Call hierarchy_check before trusting the result. */
void hierarchy_init(struct hierarchy *hierarchy, struct target *target);
void hierarchy_fini(struct hierarchy *hierarchy);

/* Fail if Ctrl-C or a lack of memory may have made its answers incomplete. */
bool hierarchy_check(const struct hierarchy *hierarchy, struct error *err);

/* Find the class NAME, or add it as a class of IMAGE. NULL means no memory. */
struct cxx_class *hierarchy_class(struct hierarchy *hierarchy, const char *name,
				  struct image *image);
void hierarchy_add_base(struct cxx_class *class, struct cxx_class *base);

/* The address point whose address is VALUE, or NULL. */
static inline const struct vtable_point *
hierarchy_point(const struct hierarchy *hierarchy, uint64_t value)
{
	return map_get(&hierarchy->points, value);
}

/* CLASS's debug information, or NULL. */
const struct class_type *hierarchy_type(struct cxx_class *class);

/* CLASS's size, or 0 if that is unknown. */
static inline uint64_t hierarchy_size(struct cxx_class *class)
{
	const struct class_type *type = hierarchy_type(class);

	return type ? type->size : 0;
}

/* Whether CLASS is BASE or is derived from it. */
bool hierarchy_descends(struct hierarchy *hierarchy, struct cxx_class *class,
			const struct cxx_class *base);

/*
 * Fill CLASS->concrete with the vtables of CLASS and of its subclasses, leaving
 * out the abstract ones.
 */
void hierarchy_find_concrete(struct hierarchy *hierarchy,
			     struct cxx_class *class);
