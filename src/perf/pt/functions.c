#include "perf/pt/functions.h"

#include "debuginfo/demangle.h"

void functions_fini(struct functions *functions)
{
	map_fini(&functions->by_address, NULL);
	map_fini(&functions->by_start, free);
}

static void write_name(const struct module *module, const struct symbol *symbol,
		       struct text *out)
{
	if (symbol->name || !module) {
		if (!symbol->name || !demangle_symbol(symbol->name, out))
			text_add(out, symbol->name ?: "[unknown]");
		return;
	}
	text_add(out, path_name(module->path));
	if (symbol->address) {
		text_add(out, "+");
		text_add_hex(out, symbol->address - module->bias);
	}
}

static struct function *add(struct functions *functions, uint64_t key,
			    const struct module *module,
			    const struct symbol *symbol, bool is_stub)
{
	AUTO_TEXT struct text name = { 0 };

	write_name(module, symbol, &name);

	struct function *function =
		name.failed ? NULL
			    : map_put_new(&functions->by_start, key,
					  sizeof(*function) + name.length + 1);

	if (!function)
		return NULL;
	function->start = symbol->address;
	function->size = symbol->size;
	function->is_stub = is_stub;
	function->is_cold = symbol->name && strstr(symbol->name, ".cold");
	function->name =
		memcpy(function + 1, text_string(&name), name.length + 1);
	return function;
}

const struct function *functions_look_up(struct functions *functions,
					 uint64_t address)
{
	const struct module *module =
		target_module_at(functions->target, address);
	struct symbol symbol = { 0 };
	struct cfi_row rules;
	bool is_stub = false;

	/*
	 * A stripped file still has unwind rules, which give function starts.
	 */
	if (module && !module_symbol_at(module, address, &symbol)) {
		is_stub = module_is_in_plt(module, address);
		if (is_stub)
			symbol.address = address;
		else if (module_cfi_at(module, address, &rules))
			symbol.address = rules.function;
	}

	uint64_t key = symbol.address ?: module ? module->start : 0;
	struct function *function =
		map_get(&functions->by_start, key)
			?: add(functions, key, module, &symbol, is_stub);

	return function && map_put(&functions->by_address, address, function)
		       ? function
		       : NULL;
}
