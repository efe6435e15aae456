#include "debuginfo/module.h"

#include "debuginfo/exidx.h"

void module_fini(struct module *module)
{
	free(module->path);
	image_release(module->image);
	image_release(module->debug);
}

bool module_has_symbols(const struct module *module)
{
	GElf_Shdr header;

	return module &&
	       image_section(module_debug_image(module), ".symtab", &header);
}

bool module_is_in_section(const struct module *module, const char *name,
			  uint64_t address)
{
	GElf_Shdr header;

	return image_section(module->image, name, &header) &&
	       address - module->bias - header.sh_addr < header.sh_size;
}

bool module_is_in_plt(const struct module *module, uint64_t address)
{
	static const char *const names[] = { ".plt", ".plt.sec", ".plt.got",
					     ".iplt" };

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (module_is_in_section(module, names[i], address))
			return true;
	return false;
}

bool module_symbol_at(const struct module *module, uint64_t address,
		      struct symbol *out)
{
	address -= module->bias;
	if (!(module->debug && symbol_at(module->debug, address, out)) &&
	    !symbol_at(module->image, address, out))
		return false;
	out->address += module->bias;
	return true;
}

bool module_variable_at(const struct module *module, uint64_t address,
			struct symbol *out)
{
	if (!symbol_variable_at(module_debug_image(module),
				address - module->bias, out))
		return false;
	out->address += module->bias;
	return true;
}

bool module_symbol_named(const struct module *module, const char *name,
			 struct symbol *out)
{
	struct symbol found;

	if (!symbol_named(module->image, name, &found) &&
	    !(module->debug && symbol_named(module->debug, name, &found)))
		return false;
	if (!found.thread_local)
		found.address += module->bias;
	*out = found;
	return true;
}

bool module_cfi_at(const struct module *module, uint64_t address,
		   struct cfi_row *out)
{
	struct image *debug = module_debug_image(module);
	struct cfi_entry entry;

	address -= module->bias;
	if (!cfi_table_find(&module->image->eh_frame, module->image,
			    ".eh_frame", address, &entry) &&
	    !cfi_table_find(&debug->debug_frame, debug, ".debug_frame", address,
			    &entry))
		return exidx_row(module->image, address, out);
	if (!cfi_run(&entry, address, out))
		return false;
	out->function += module->bias;
	return true;
}
