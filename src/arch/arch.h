/*
 * One constant table for each ABI. It is chosen by the target's ELF header,
 * never by the host's, so every table works on every machine.
 */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

/* Registers go by their DWARF numbers, followed by two of our own. */
enum {
	REGS_GENERAL = 32,
	REG_PC = REGS_GENERAL,
	REG_THREAD_POINTER,
	REGS_COUNT,
	REG_NONE = 0xff,
};

struct regs {
	uint64_t known; /* one bit for each register */
	uint64_t value[REGS_COUNT];
};

static inline uint64_t reg_bit(unsigned reg)
{
	return UINT64_C(1) << reg;
}

static inline bool regs_has(const struct regs *regs, uint64_t reg)
{
	return reg < REGS_COUNT && (regs->known & reg_bit(reg));
}

static inline void regs_set(struct regs *regs, unsigned reg, uint64_t value)
{
	regs->value[reg] = value;
	regs->known |= reg_bit(reg);
}

/* The register that each word of a block of memory holds, or REG_NONE. */
struct reg_slots {
	const uint8_t *regs;
	size_t count;
};

struct arch {
	const char *name;
	uint16_t machine; /* e_machine */
	uint8_t word_size;

	const char *names[REGS_COUNT]; /* as GDB calls them */
	uint8_t sp, fp;
	uint8_t dwarf_pc; /* the number by which GDB's unwinders know the pc */
	uint8_t return_column; /* where CFI usually has the return address */
	uint64_t preserved;    /* the registers that survive a call */

	struct reg_slots context;  /* what State Threads saves at a switch */
	struct reg_slots prstatus; /* the kernel's NT_PRSTATUS register set */

	/* A frame that keeps a frame pointer, in bytes. */
	struct {
		int8_t cfa_from_fp;
		int8_t fp_from_cfa;
		int8_t return_from_cfa;
	} frame;
};

extern const struct arch arch_x86_64;

/* The table for an ELF header's machine and class, or NULL. */
const struct arch *arch_find(unsigned machine, unsigned elf_class,
			     struct error *err);

/* Fill REGS from BYTES, which hold one word for each of SLOTS. */
void arch_load_regs(const struct arch *arch, const struct reg_slots *slots,
		    const uint8_t *bytes, bool big_endian, struct regs *regs);
