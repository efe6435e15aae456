/* C++ classes in DWARF, by their qualified names. */
#pragma once

#include "base/map.h"
#include "base/text.h"

#include <elfutils/libdw.h>

struct image;

/* It lives as long as the image. */
struct class_type {
	const char *name; /* as the demangler spells it, if it has a vtable */
	Dwarf_Die die;
	uint64_t size; /* 0 if units disagree, as on an anonymous namespace's */
};

struct class_index {
	struct map names;   /* a pool */
	struct map types;   /* by the number of a name */
	struct map aliases; /* the same, for DWARF's spelling of a template */
	struct map
		declared; /* by the address of a DIE that only declares one */
	bool built;
};

void class_index_fini(struct class_index *index);

/* These two give NULL if there is none. The first call reads every C++ unit. */
const struct class_type *class_named(struct image *image, const char *name);

/* The class of DIE, which may only declare it. */
const struct class_type *class_defining(struct image *image, Dwarf_Die *die);

/* Add the name of DIE to NAME. False for a local or nameless class. */
bool class_qualified_name(Dwarf_Die *die, struct text *name);

bool class_is_aggregate(Dwarf_Die *die);

/* Whether the class that DIE defines has a vtable pointer. */
bool class_is_dynamic(Dwarf_Die *die);
