/* The code of a target's modules, as libipt wants it. */
#pragma once

#include "base/file.h"
#include "perf/pt/functions.h"

struct code {
	struct functions functions;
	struct pt_image *image;
	struct pt_image_section_cache *cache;
	/* One file in memory has all the segments, once it has a PATH. */
	char path[FILE_OWN_PATH_MAX];
	int fd;
};

/* Fail, with what to install, if this build has no libipt. */
bool code_check_library(struct error *err);

/* A zeroed CODE needs code_fini after a failure too. */
bool code_init(struct code *code, const struct target *target,
	       struct error *err);
void code_fini(struct code *code);
