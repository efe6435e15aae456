#include "pmu/libc.h"

#include "base/util.h"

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

bool libc_is_loader(const struct module *module)
{
	return module &&
	       has_name(module, (const char *[]){ "ld-linux", "ld-2.", NULL });
}

uint64_t libc_function(const struct target *target, const char *name)
{
	struct symbol symbol;

	array_each (module, &target->modules)
		if (libc_is_part(module) &&
		    module_symbol_named(module, name, &symbol))
			return symbol.address;
	return 0;
}
