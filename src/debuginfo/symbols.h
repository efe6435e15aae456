/* ELF symbols. libdwfl scans them all for each address, so we keep an index. */
#pragma once

#include "base/array.h"
#include "base/map.h"

struct image;

/* NAME is mangled, and has no version. It lives as long as the image. */
struct symbol {
	uint64_t address, size;
	const char *name;
	bool thread_local; /* ADDRESS is an offset into a thread's block */
	bool global;
	bool obsolete; /* an old version, kept for old programs */
	bool thumb;    /* an ARM function in Thumb code */
};

struct symbol_list {
	ARRAY(struct symbol) list; /* by address */
	bool built;
};

struct symbol_index {
	struct symbol_list functions, variables;
	struct map plain_names; /* by the address of a name with a version */

	/* See mini_debuginfo.h. */
	struct image *mini;
	const char *mini_problem;
};

void symbol_index_fini(struct symbol_index *index);

/* The function that holds ADDRESS. */
bool symbol_at(struct image *image, uint64_t address, struct symbol *out);

/* The variable that holds ADDRESS. */
bool symbol_variable_at(struct image *image, uint64_t address,
			struct symbol *out);

/* All the variables that are not thread-local. NULL means no memory. */
const struct symbol_list *symbol_variables(struct image *image);

/* Find NAME, preferring its default version. It may have an LTO suffix. */
bool symbol_named(struct image *image, const char *name, struct symbol *out);

/* Whether SYMBOL_NAME is NAME or a compiler's clone of it, as NAME.cold is. */
bool symbol_name_is(const char *symbol_name, const char *name);
