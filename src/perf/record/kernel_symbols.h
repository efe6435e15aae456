/* The running kernel's functions, from /proc/kallsyms. */
#pragma once

#include "base/array.h"
#include "base/text.h"

struct kernel_symbol {
	uint64_t address;
	size_t name_at;
};

/* A zeroed one is empty, and is filled at its first use. */
struct kernel_symbols {
	ARRAY(struct kernel_symbol) list;
	struct text names;
	bool read;
};

void kernel_symbols_fini(struct kernel_symbols *symbols);

/* The function at ADDRESS. NULL if there is none, or the kernel hides it. */
const char *kernel_symbols_name(struct kernel_symbols *symbols,
				uint64_t address);
