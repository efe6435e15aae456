/* An ELF file as one process has loaded it. Addresses here are the target's. */
#pragma once

#include "debuginfo/cfi.h"
#include "debuginfo/image.h"

struct module {
	uint64_t start, end;
	uint64_t bias;
	char *path;
	bool is_program;
	bool is_enclosed; /* it lies in a hole of an earlier module */
	struct image *image;
	struct image *debug; /* its separate debug file, or NULL */
};

void module_fini(struct module *module);

static inline struct image *module_debug_image(const struct module *module)
{
	return module->debug ? module->debug : module->image;
}

/* Whether ADDRESS is between its start and its end, and in no hole. */
static inline bool module_holds(const struct module *module, uint64_t address)
{
	if (address < module->start || address >= module->end)
		return false;
	address -= module->bias;

	const struct image_hole *hole =
		array_floor(&module->image->holes, address);

	return !hole || address >= hole->end;
}

/* Where the module's variables start. They go on to its end. */
static inline uint64_t module_data(const struct module *module)
{
	return module->image->elf ? module->image->data + module->bias
				  : module->start;
}

/* Whether MODULE, which may be NULL, has a full symbol table. */
bool module_has_symbols(const struct module *module);

bool module_is_in_section(const struct module *module, const char *name,
			  uint64_t address);

/* Whether ADDRESS is in a stub that only jumps to another function. */
bool module_is_in_plt(const struct module *module, uint64_t address);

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
