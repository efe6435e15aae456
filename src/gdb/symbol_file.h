/* Small ELF files that we make in memory, for GDB's add-symbol-file. */
#pragma once

#include "base/file.h"
#include "inferior/target.h"

#include <gelf.h>

/* It adds the sections, and ends with symbol_file_finish. */
typedef bool symbol_file_writer(const struct target *target, Elf *elf);

/* Make a file for TARGET's ABI. Return its descriptor, or -1. */
int symbol_file_make(const struct target *target,
		     symbol_file_writer *write_sections,
		     char path[FILE_OWN_PATH_MAX], struct error *err);

/* BYTES must last until symbol_file_finish. */
Elf_Data *symbol_file_add(Elf *elf, GElf_Shdr header, const void *bytes,
			  size_t size);

/* Add the last section, whose STRINGS include ".strtab", and write the file. */
bool symbol_file_finish(Elf *elf, const char *strings, size_t size);
