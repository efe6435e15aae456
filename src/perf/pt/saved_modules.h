/* Finds the ELF files that a saved trace names, which may have moved. */
#pragma once

#include "perf/window/target_view.h"

/* Some bytes within a saved trace, such as a build ID. */
struct saved_blob {
	const uint8_t *bytes;
	size_t size;
};

/*
 * To start, zero it and set ATTACH, which may give a target that has the files.
 */
struct module_finder {
	view_attach *attach; /* NULL once it has been tried */
	struct target *target;
	struct warnings ignored; /* TARGET's, which only supplies files */
};

void module_finder_fini(struct module_finder *finder);

/*
 * Open the module, or its DEBUG file, that has ID. Try PATH, and then the
 * target's modules. NULL if none matches.
 */
struct image *module_finder_open(struct module_finder *finder, const char *path,
				 struct saved_blob id, bool debug);
