#include "perf/inject/libc.h"

static bool has_name(const struct module *module, const char *const *prefixes)
{
	while (*prefixes && !string_starts(path_name(module->path), *prefixes))
		prefixes++;
	return *prefixes;
}

bool libc_is_part(const struct module *module)
{
	return has_name(module,
			(const char *[]){ "libc.so.6", "libc-2.", "libdl.so",
					  "libdl-2.", "libpthread.so",
					  "libpthread-2.", NULL });
}

bool libc_is_main(const struct module *module)
{
	return has_name(module,
			(const char *[]){ "libc.so.6", "libc-2.", NULL });
}

bool libc_is_loader(const struct module *module)
{
	return module &&
	       has_name(module, (const char *[]){ "ld-linux", "ld-2.", NULL });
}

/* If a function has several versions, take the default one. */
static uint64_t find_export(struct image *image, const char *name)
{
	enum { VERSION_HIDDEN = 0x8000 };
	GElf_Shdr header;
	Elf_Data *versions = elf_getdata(
		image_section(image, ".gnu.version", &header), NULL);
	Elf_Data *symbols =
		elf_getdata(image_section(image, ".dynsym", &header), NULL);
	GElf_Versym version;
	GElf_Sym symbol;

	for (int i = 0; gelf_getsym(symbols, i, &symbol); i++)
		if (symbol.st_shndx != SHN_UNDEF &&
		    GELF_ST_TYPE(symbol.st_info) == STT_FUNC &&
		    string_is(elf_strptr(image->elf, header.sh_link,
					 symbol.st_name),
			      name) &&
		    gelf_getversym(versions, i, &version) &&
		    !(version & VERSION_HIDDEN))
			return symbol.st_value;
	return 0;
}

uint64_t libc_function(const struct target *target, const char *name)
{
	array_each (module, &target->modules) {
		uint64_t found = module->image->elf && libc_is_part(module)
					 ? find_export(module->image, name)
					 : 0;

		if (found)
			return module->bias + found;
	}
	return 0;
}
