/* Compressed sections. libelf reads zlib's, but zstd's only since 0.189. */
#pragma once

#include "base/array.h"

#include <gelf.h>

/* The memory of unpacked sections, which must outlive their Elf. */
struct unpacked {
	ARRAY(void *) buffers;
};

void unpacked_fini(struct unpacked *unpacked);

/* How much memory unpacking takes: 0 where nothing is compressed. */
uint64_t packed_size(Elf_Scn *section);
uint64_t packed_total(Elf *elf);

bool packed_has_zstd(Elf *elf);

/* Make SECTION an ordinary one. On a lack of memory, errno says so. */
bool packed_unpack(Elf *elf, Elf_Scn *section, struct unpacked *memory);

/* The same for each section of ELF that libdw might not unpack by itself. */
bool packed_prepare_dwarf(Elf *elf, struct unpacked *memory);
