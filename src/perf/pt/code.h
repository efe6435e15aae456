/* The code of a target's modules, in the form that libipt needs. */
#pragma once

#include "base/file.h"
#include "perf/pt/functions.h"

struct code {
	struct functions functions;
	struct pt_image *image;
	struct pt_image_section_cache *cache;
	/* A file in memory with all the segments. FD is open if PATH is set. */
	char path[FILE_OWN_PATH_MAX];
	int fd;
};

/* Fail, with what to install, if this build has no libipt. */
bool code_check_library(struct error *err);

/* CODE starts zeroed. Call code_fini even after a failure. */
bool code_init(struct code *code, const struct target *target,
	       struct error *err);
void code_fini(struct code *code);
