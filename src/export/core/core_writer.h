/* A core that is being written: its headers, its notes, then its memory. */
#pragma once

#include "export/core/notes.h"

/* No page or disk block is larger, so holes can keep their alignment. */
enum {
	DRAFT_ALIGNMENT = 1 << 16
};

struct draft {
	struct target *target;
	int fd;
	const char *path;

	/* What the source of the memory fills in first. */
	uint8_t model[sizeof(Elf64_Ehdr)]; /* an ELF header of the same ABI */
	struct notes notes;
	ARRAY(GElf_Phdr) segments; /* their offsets count from DATA_AT */
	uint64_t data_size;

	uint64_t data_at; /* from draft_write_front */
};

void draft_fini(struct draft *draft);

/* Write all but the memory, which is left as one hole. */
bool draft_write_front(struct draft *draft, struct error *err);

/* Write at OFFSET in the file. It fails on Ctrl-C too. */
bool draft_write(const struct draft *draft, uint64_t offset, const void *bytes,
		 size_t size, struct error *err);
