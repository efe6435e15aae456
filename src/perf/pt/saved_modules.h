/* The ELF files that a saved trace names, which may have moved. */
#pragma once

#include "perf/window/target_view.h"

struct saved_id {
	const uint8_t *bytes;
	size_t size;
};

/* It starts zeroed, but for ATTACH: that may give a target to look in. */
struct module_finder {
	view_attach *attach; /* NULL once it has been tried */
	struct target *nearby;
	struct warnings ignored; /* of that, which is only a source of files */
};

void module_finder_fini(struct module_finder *finder);

/* The file, or the DEBUG file, with ID: at PATH or in that target. Or NULL. */
struct image *module_finder_open(struct module_finder *finder, const char *path,
				 struct saved_id id, bool debug);
