/*
 * The other files that DWARF refers to: dwz's shared file, and the .dwo files
 * of split units. By itself, libdw would open whatever is at such a path, even
 * a FIFO, during any later call. So we check and open them first.
 */
#pragma once

#include "debuginfo/compressed_section.h"

#include <elfutils/libdw.h>
#include <stdbool.h>

struct split_dwarf {
	/* dwz's shared file, if we opened it and libdw did not; else NULL. */
	Dwarf *shared;
	Elf *shared_elf;
	section_buffers buffers;

	bool has_zstd_units; /* which libdw cannot decompress */
};

/*
 * Open those files, or find them absent, before DWARF is used. FD is DWARF's
 * own file. False means that DWARF must not be used: one of them is not a
 * regular file, or there is no memory for one (errno is then ENOMEM).
 */
bool split_dwarf_open(struct split_dwarf *out, Dwarf *dwarf, int fd);

/* Call this only after dwarf_end of that DWARF. */
void split_dwarf_fini(struct split_dwarf *split);
