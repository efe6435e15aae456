/* The entries of one .eh_frame or .debug_frame section, indexed by address. */
#pragma once

#include "base/array.h"
#include "base/bytes.h"

#include <libelf.h>

struct image;

/* One function's call frame information, not yet interpreted. */
struct cfi_entry {
	uint64_t start, end;
	struct cursor common, own; /* the CIE's instructions, then the FDE's */
	uint64_t code_factor;
	int64_t data_factor;
	uint64_t return_column;
	bool signal_frame;
};

struct cfi_index_item {
	uint64_t start;
	uint64_t offset;
};

struct cfi_table {
	ARRAY(struct cfi_index_item) index;
	Elf_Data *data;
	const unsigned char *ident; /* the file's e_ident */
	uint64_t address;
	bool is_eh, built;
};

void cfi_table_fini(struct cfi_table *table);

/* TABLE is filled from SECTION of IMAGE on first use. */
bool cfi_table_find(struct cfi_table *table, struct image *image,
		    const char *section, uint64_t address,
		    struct cfi_entry *out);
