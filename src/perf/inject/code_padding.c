#include "perf/inject/code_padding.h"

#include "perf/inject/libc.h"

enum { CODE_ALIGN = 16 };

static uint64_t round_up(uint64_t value, uint64_t unit)
{
	return (value + unit - 1) & -unit;
}

static bool is_loaded(Elf *elf, uint64_t start, uint64_t end)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && segment.p_vaddr < end &&
		    segment.p_vaddr + segment.p_memsz > start)
			return true;
	return false;
}

static uint64_t find_in(const struct module *module, size_t size)
{
	Elf *elf = module->image->elf;
	GElf_Phdr segment;

	for (int i = 0; elf && gelf_getphdr(elf, i, &segment); i++) {
		uint64_t end = segment.p_vaddr + segment.p_memsz;
		uint64_t start = round_up(end, CODE_ALIGN);
		uint64_t page_end = round_up(end, getpagesize());

		if (segment.p_type == PT_LOAD &&
		    segment.p_flags == (PF_R | PF_X) &&
		    start + size <= page_end &&
		    !is_loaded(elf, start, page_end))
			return module->bias + start;
	}
	return 0;
}

uint64_t padding_find(const struct target *target, size_t size)
{
	const struct module *program = target_program(target);
	uint64_t found = 0;

	array_each (module, &target->modules)
		if (!found && (libc_is_main(module) || libc_is_loader(module)))
			found = find_in(module, size);
	return found || !program ? found : find_in(program, size);
}
