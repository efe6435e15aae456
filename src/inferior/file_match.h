/* Whether a file is the one that a target has loaded. */
#pragma once

#include "inferior/modules.h"

/* The part of each ELF file that the kernel puts into a core. */
enum {
	FIRST_PAGE = 4096
};

enum file_match {
	FILE_MATCH_SAME,
	FILE_MATCH_DIFFERENT,
	FILE_MATCH_UNKNOWN,
};

/* By build ID or, without one, by the program headers. */
enum file_match file_match_compare_bytes(struct target *target,
					 struct image *image, uint64_t bias);

/* By those, by the ABI and, for a program, by its entry point. */
enum file_match file_match_compare(struct target *target,
				   const struct loaded_file *file,
				   struct image *image);

/* Fill ERR with what IMAGE is, or with both build IDs, and return false. */
bool file_match_reject_program(struct target *target,
			       const struct loaded_file *file,
			       struct image *image, struct error *err);
