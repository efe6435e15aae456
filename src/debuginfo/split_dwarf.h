/*
 * The other files that DWARF names: dwz's shared one, and those of split units.
 * Left to itself, libdw opens whatever is at such a path, at any later call.
 */
#pragma once

#include "debuginfo/compressed_section.h"

#include <elfutils/libdw.h>
#include <stdbool.h>

struct split_dwarf {
	/* The shared file, where we have opened it and not libdw; else NULL. */
	Dwarf *shared;
	Elf *shared_elf;
	struct section_buffers buffers;

	bool has_zstd_units; /* split units that libdw cannot unpack */
};

/*
 * Have them all open, or known to be absent, before DWARF is used. FD is its
 * file. False if it must not be used, since one of them is no regular file,
 * or since there is no memory for one, which errno then says.
 */
bool split_dwarf_open(struct split_dwarf *out, Dwarf *dwarf, int fd);

/* Only after the end of that DWARF. */
void split_dwarf_fini(struct split_dwarf *split);
