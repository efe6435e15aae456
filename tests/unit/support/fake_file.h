/* An ELF file made by hand, as the program of a fake target. */
#pragma once

#include "fake.h"

enum {
	FAKE_DATA_SIZE = 0x8000, /* its variables, from FAKE_MEMORY on */
	FAKE_TLS_SIZE = 64,
};

/* A zeroed one, given its fake, is empty. */
struct fake_file {
	struct fake *fake;
	struct text code;      /* loaded at FAKE_CODE */
	const char *code_name; /* of a second section that covers that */
	struct text frames;    /* .debug_frame */
	struct text symbols, names, dies, abbreviations;
	unsigned die_count;
};

/* An entry of DWARF. What is 0 or NULL is left out. */
struct fake_die {
	unsigned tag;
	const char *name;
	uint64_t size;
	uint64_t type;	/* or what it imports; from fake_file_describe */
	int64_t offset; /* of a member, or from the CFA; an enumerator's value
			 */
	uint64_t code;	/* where SIZE bytes of it start */
	bool has_children;
};

/* Below FAKE_MEMORY it is a function. */
void fake_file_define(struct fake_file *file, const char *name,
		      uint64_t address, uint64_t size);

/* Add DIE, and return its offset. A zeroed one ends the children. */
uint64_t fake_file_describe(struct fake_file *file, struct fake_die die);

/* Make FILE the fake's program, and release it. */
void fake_file_install(struct fake_file *file);
