/* Whether a file is the one that a target has loaded. */
#pragma once

#include "inferior/modules.h"

/* The part of each ELF file that the kernel puts into a core. */
enum { FIRST_PAGE = 4096 };

enum file_match {
	FILE_MATCH_SAME,
	FILE_MATCH_DIFFERENT,
	FILE_MATCH_UNKNOWN,
};

/* Compare the build IDs or, if there are none, the program headers. */
enum file_match file_match_compare_bytes(struct target *target,
					 struct image *image, uint64_t bias);

/* Compare those too, and the ABI, and a program's entry point. */
enum file_match file_match_compare(struct target *target,
				   const struct loaded_file *file,
				   struct image *image);

/* Say in ERR why IMAGE is not the target's program, and return false. */
bool file_match_reject_program(struct target *target,
			       const struct loaded_file *file,
			       struct image *image, struct error *err);
