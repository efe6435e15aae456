/* The classes of a target that have vtables, and their bases. */
#pragma once

#include "inferior/target.h"

/* What a vtable pointer holds, and how far into the whole object it lies. */
struct vtable_point {
	uint64_t address, offset;
	const struct vtable *vtable;
};

/* A class has one in each module that hides its symbols. */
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
	bool selected; /* by the command */

	struct map evidence; /* by offset; private to evidence.c */

	/* Read these through the functions below. */
	const struct class_type *type;
	ARRAY(const struct vtable *) concrete;
	bool type_known, concrete_known;
};

struct hierarchy {
	struct target *target;
	struct map names;		   /* a pool */
	ARRAY(struct cxx_class *) classes; /* by the number of the name */
	ARRAY(struct vtable *) vtables;
	struct map points; /* by address */
	bool failed;	   /* memory ran out */
};

/* HIERARCHY needs hierarchy_fini after a failure too. */
bool hierarchy_init(struct hierarchy *hierarchy, struct target *target,
		    struct error *err);
void hierarchy_fini(struct hierarchy *hierarchy);

/* Fail if Ctrl-C, or a lack of memory, may have spoilt what it has answered. */
bool hierarchy_check(const struct hierarchy *hierarchy, struct error *err);

/* The class NAME, added as IMAGE's if it is new. NULL means no memory. */
struct cxx_class *hierarchy_class(struct hierarchy *hierarchy, const char *name,
				  struct image *image);
void hierarchy_add_base(struct hierarchy *hierarchy, struct cxx_class *class,
			struct cxx_class *base);

/* What VALUE means as a vtable pointer, or NULL. */
static inline const struct vtable_point *
hierarchy_point(const struct hierarchy *hierarchy, uint64_t value)
{
	return map_get(&hierarchy->points, value);
}

/* NULL without DWARF. */
const struct class_type *hierarchy_type(struct cxx_class *class);

/* 0 if it is unknown. */
static inline uint64_t hierarchy_size(struct cxx_class *class)
{
	const struct class_type *type = hierarchy_type(class);

	return type ? type->size : 0;
}

/* Whether CLASS is BASE or is derived from it. */
bool hierarchy_descends(struct hierarchy *hierarchy, struct cxx_class *class,
			const struct cxx_class *base);

/* Fill CLASS->heirs with the vtables of the concrete classes that are one. */
void hierarchy_find_concrete(struct hierarchy *hierarchy,
			     struct cxx_class *class);
