/* Compressed sections. libelf reads zlib's, but zstd's only since 0.189. */
#pragma once

#include "base/array.h"

#include <gelf.h>

/* The memory of unpacked sections, which must outlive their Elf. */
struct section_buffers {
	ARRAY(void *) buffers;
};

void section_buffers_fini(struct section_buffers *memory);

/* How much memory unpacking takes: 0 where nothing is compressed. */
uint64_t sections_decompressed_size(Elf *elf);

bool sections_use_zstd(Elf *elf);

/* Make SECTION an ordinary one. On a lack of memory, errno says so. */
bool section_decompress(Elf *elf, Elf_Scn *section,
			struct section_buffers *memory);

/* The same for each section of ELF that libdw might not unpack by itself. */
bool sections_decompress_for_libdw(Elf *elf, struct section_buffers *memory);
