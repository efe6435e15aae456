/* An ELF file as one process has loaded it. Addresses here are the target's. */
#pragma once

#include "debuginfo/cfi.h"
#include "debuginfo/image.h"

struct module {
	uint64_t start, end;
	uint64_t bias;
	char *path;
	bool is_program;
	struct image *image;
	struct image *debug; /* its separate debug file, or NULL */
};

void module_fini(struct module *module);

static inline struct image *module_debug_image(const struct module *module)
{
	return module->debug ? module->debug : module->image;
}

/* Whether it has more than those that it exports. MODULE may be NULL. */
bool module_has_symbols(const struct module *module);

/* OUT is changed only on success. */
bool module_symbol_at(const struct module *module, uint64_t address,
		      struct symbol *out);
bool module_variable_at(const struct module *module, uint64_t address,
			struct symbol *out);
bool module_symbol_named(const struct module *module, const char *name,
			 struct symbol *out);

/* The unwind rules in force at ADDRESS. */
bool module_cfi_at(const struct module *module, uint64_t address,
		   struct cfi_row *out);
