/* Whether a file is the one that a target has loaded. */
#pragma once

#include "inferior/modules.h"

/* The part of each ELF file that the kernel puts into a core. */
enum {
	FIRST_PAGE = 4096
};

enum identity {
	IDENTITY_SAME,
	IDENTITY_DIFFERENT,
	IDENTITY_UNKNOWN,
};

/* By build ID or, without one, by the program headers. */
enum identity identity_compare_bytes(struct target *target, struct image *image,
				     uint64_t bias);

/* By those, by the ABI and, for a program, by its entry point. */
enum identity identity_compare(struct target *target,
			       const struct loaded_file *file,
			       struct image *image);

/* Fill ERR with what IMAGE is, or with both build IDs, and return false. */
bool identity_reject_program(struct target *target,
			     const struct loaded_file *file,
			     struct image *image, struct error *err);
