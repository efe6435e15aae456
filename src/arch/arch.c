#include "arch/arch.h"

#include "base/bytes.h"

#include <elf.h>

const struct arch *const arch_tables[] = {
	&arch_x86_64, &arch_i386,   &arch_aarch64,     &arch_arm, &arch_riscv64,
	&arch_mips,   &arch_mips64, &arch_loongarch64, NULL,
};

const struct arch *arch_find(unsigned machine, unsigned elf_class,
			     struct error *err)
{
	unsigned word_size = elf_class == ELFCLASS64 ? 8 : 4;

	for (const struct arch *const *at = arch_tables; *at; at++)
		if ((*at)->machine == machine && (*at)->word_size == word_size)
			return *at;
	error_set(err, "this CPU is not supported (%u-bit ELF machine %u)",
		  word_size * 8, machine);
	return NULL;
}

void arch_load_regs(const struct arch *arch, const struct reg_slots *slots,
		    const uint8_t *bytes, bool big_endian, struct regs *regs)
{
	regs->known = 0;
	for (size_t i = 0; i < slots->count; i++, bytes += arch->word_size)
		if (slots->regs[i] != REG_NONE)
			regs_set(
				regs, slots->regs[i],
				bytes_load(bytes, arch->word_size, big_endian));
}

uint64_t arch_sampled_mask(const struct arch *arch)
{
	uint64_t mask = 0;

	for (size_t bit = 0; bit < arch->sampled.count; bit++)
		if (arch->sampled.regs[bit] != REG_NONE)
			mask |= UINT64_C(1) << bit;
	return mask;
}

struct regs arch_sampled_regs(const struct arch *arch, const uint64_t *values)
{
	struct regs regs = { 0 };

	for (size_t bit = 0; bit < arch->sampled.count; bit++)
		if (arch->sampled.regs[bit] != REG_NONE)
			regs_set(&regs, arch->sampled.regs[bit], *values++);
	return regs;
}
