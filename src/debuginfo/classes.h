/* C++ classes in DWARF, by their qualified names. */
#pragma once

#include "base/map.h"
#include "base/text.h"

#include <elfutils/libdw.h>

struct image;

/* A class. It lives as long as the image. */
struct class_type {
	const char *name; /* as the demangler spells it, if it has a vtable */
	Dwarf_Die die;
	uint64_t size; /* 0 if units disagree, as in an anonymous namespace */
};

struct class_index {
	struct map names;    /* an intern pool */
	struct map types;    /* by the number of a name in that pool */
	struct map aliases;  /* likewise, by a template's demangled name */
	struct map declared; /* by the address of a declaration's DIE */
	bool built;
};

void class_index_fini(struct class_index *index);

/* Each returns NULL for no such class. The first call reads every C++ unit. */
const struct class_type *class_named(struct image *image, const char *name);

/* The definition of the class that DIE declares or defines. */
const struct class_type *class_defining(struct image *image, Dwarf_Die *die);

/* Add the name of DIE to NAME. False for a local or nameless class. */
bool class_qualified_name(Dwarf_Die *die, struct text *name);

bool class_is_aggregate(Dwarf_Die *die);

/* Whether the class that DIE defines has a vtable pointer. */
bool class_is_dynamic(Dwarf_Die *die);
