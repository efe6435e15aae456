/* Compressed ELF sections. libelf reads zlib, but zstd only since 0.189. */
#pragma once

#include "base/array.h"

#include <gelf.h>

/* The memory of decompressed sections, which must outlive their Elf. */
typedef ARRAY(void *) section_buffers;

/* The total size that ELF's compressed sections will have, or 0. */
uint64_t sections_decompressed_size(Elf *elf);

bool sections_use_zstd(Elf *elf);

/* Decompress SECTION in place. A lack of memory sets errno to ENOMEM. */
bool section_decompress(Elf *elf, Elf_Scn *section, section_buffers *memory);

/* Decompress each section of ELF that libdw might not decompress itself. */
bool sections_decompress_for_libdw(Elf *elf, section_buffers *memory);
