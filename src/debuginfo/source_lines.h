/* Finds the functions and source lines of an address, with inlined calls. */
#pragma once

#include "debuginfo/module.h"

struct source_place {
	char *function;	  /* demangled; NULL if unknown */
	const char *file; /* NULL if unknown */
	unsigned line;	  /* 0 if unknown */
	bool inlined;	  /* into the next place */
};

struct source_places {
	ARRAY(struct source_place) list;
};

/*
 * Fill OUT with at least one place, innermost first. MODULE may be NULL.
 * False means no memory. The places live no longer than MODULE.
 */
bool source_places_init(struct source_places *out, const struct module *module,
			uint64_t address, bool with_dwarf);

/* Drop FUNCTION and its callers, unless FUNCTION is the innermost place. */
void source_places_cut(struct source_places *places, const char *function);

void source_places_fini(struct source_places *places);
