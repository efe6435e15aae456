/* A core that is being written: its headers, its notes, then its memory. */
#pragma once

#include "export/core/notes.h"

/* No page or disk block is larger, so holes stay aligned in the copy. */
enum { CORE_WRITER_ALIGNMENT = 1 << 16 };

struct core_writer {
	struct target *target;
	int fd;
	const char *path;

	/* from_core_plan or from_process_plan fills in these four. */
	uint8_t elf_header[sizeof(Elf64_Ehdr)]; /* any of the same ABI */
	struct notes notes;
	ARRAY(GElf_Phdr) segments; /* their offsets count from DATA_AT */
	uint64_t data_size;

	uint64_t data_at; /* set by core_writer_write_headers */
};

void core_writer_fini(struct core_writer *writer);

/* Write the headers and notes. The memory is left as one hole. */
bool core_writer_write_headers(struct core_writer *writer, struct error *err);

/* Write at OFFSET in the file. It fails on Ctrl-C too. */
bool core_writer_write(const struct core_writer *writer, uint64_t offset,
		       const void *bytes, size_t size, struct error *err);
