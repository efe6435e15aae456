/* From an address to the functions and source lines that it stands for. */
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
			uint64_t address);

/*
 * Drop the place of FUNCTION and those outside it, unless it is the innermost.
 */
void source_places_cut(struct source_places *places, const char *function);

void source_places_fini(struct source_places *places);
