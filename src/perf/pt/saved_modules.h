/* The ELF files that a saved trace names, which may have moved. */
#pragma once

#include "perf/window/target_view.h"

struct files_id {
	const uint8_t *bytes;
	size_t size;
};

/* It starts zeroed, but for ATTACH: that may give a target to look in. */
struct files {
	view_attach *attach; /* NULL once it has been tried */
	struct target *nearby;
	struct warnings ignored; /* of that, which is only a source of files */
};

void files_fini(struct files *files);

/* The file, or the DEBUG file, with ID: at PATH or in that target. Or NULL. */
struct image *files_open(struct files *files, const char *path,
			 struct files_id id, bool debug);
