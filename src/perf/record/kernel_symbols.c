#include "perf/record/kernel_symbols.h"

#include "base/no_memory.h"

#include <stdio.h>

/* An address this far past a symbol is in generated code, which has none. */
enum { FUNCTION_SIZE_MAX = 1 << 17 };

void kernel_symbols_fini(struct kernel_symbols *symbols)
{
	array_fini(&symbols->list);
	text_fini(&symbols->names);
}

/*
 * A line is like `ffffffff81000000 T _stext`, perhaps with a tab and a module.
 */
static void read_all(struct kernel_symbols *symbols)
{
	FILE *file = fopen("/proc/kallsyms", "re");
	char line[1024];

	symbols->read = true;
	if (!file)
		return;
	while (fgets(line, sizeof(line), file)) {
		char *rest;
		struct kernel_symbol symbol = { strtoull(line, &rest, 16),
						symbols->names.length };

		if (!symbol.address || strlen(rest) < 4 ||
		    !strchr("tTwW", rest[1]))
			continue;
		rest += 3;
		rest[strcspn(rest, "\t\n")] = '\0';
		text_add_bytes(&symbols->names, rest, strlen(rest) + 1);
		if (symbols->names.failed ||
		    !array_add(&symbols->list, symbol)) {
			symbols->list.count = 0;
			no_memory_note();
			break;
		}
	}
	fclose(file);
	array_sort(&symbols->list, array_by_address);
}

const char *kernel_symbols_name(struct kernel_symbols *symbols,
				uint64_t address)
{
	if (!symbols->read)
		read_all(symbols);

	const struct kernel_symbol *symbol =
		array_floor(&symbols->list, address);

	return symbol && address - symbol->address < FUNCTION_SIZE_MAX
		       ? symbols->names.data + symbol->name_at
		       : NULL;
}
