/*
 * One constant table for each ABI. The target's ELF header selects the table,
 * not the CPU that we run on, so every table works on every machine.
 */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

/* Registers have their DWARF numbers. Two numbers of our own follow. */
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

/* A kind of frame that the kernel pushes before it runs a signal handler. */
struct signal_frame {
	/* The handler returns to this code, which may have no CFI or module. */
	uint32_t code[2];
	uint16_t regs_at, pc_at; /* offsets from sp */
	uint8_t slot_size;
	struct reg_slots slots;
};

/* What an instruction of a prologue does to the stack. */
struct stack_effect {
	int32_t sp_change;
	uint32_t saved;	  /* a bit for each register that it stores */
	int32_t saved_at; /* where the lowest goes, from the new sp */
};

/* Offsets from a signal frame's sp to the fault's details. 0 if unknown. */
struct fault_record {
	uint16_t trap_at, address_at, info_at;
};

enum tls_style {
	TLS_BELOW_POINTER, /* the program's block ends at the thread pointer */
	TLS_AFTER_HEADER,  /* it starts two words after the thread pointer */
	TLS_AT_POINTER,
};

struct arch {
	const char *name;
	uint16_t machine; /* e_machine */
	uint8_t word_size;
	uint8_t long_long_alignment;
	bool code_follows_byte_order; /* otherwise it is always little-endian */
	bool has_thumb;		      /* bit 0 of a code address is a mode */
	bool signs_returns;	      /* high bits may hold a signature */

	const char *names[REGS_COUNT]; /* as GDB calls them */
	uint8_t sp, fp;
	uint8_t link; /* where a call leaves its return address, or REG_NONE */
	uint8_t dwarf_pc;   /* the pc's DWARF number, or REG_NONE */
	uint64_t preserved; /* a bit for each callee-saved register */

	struct reg_slots context;  /* what State Threads saves at a switch */
	struct reg_slots prstatus; /* the kernel's NT_PRSTATUS register set */
	struct reg_slots sampled;  /* by the bits of perf's sample_regs_user */

	/* The register set and offset of a thread pointer not in PRSTATUS. */
	uint16_t pointer_note, pointer_at;
	enum tls_style tls_style;

	/* Ways to unwind code that has no CFI. Each may be zeroed or NULL. */
	const struct signal_frame *signal_frames; /* up to a zeroed one */
	struct {
		int8_t cfa_from_fp;
		int8_t fp_from_cfa;
		int8_t return_from_cfa;
	} frame;
	/* Decode the first instruction in CODE, and return its size. */
	unsigned (*decode_prologue)(const struct arch *arch, uint32_t code,
				    struct stack_effect *out);
	bool has_x86_calls;
	struct fault_record fault;
};

extern const struct arch arch_x86_64, arch_i386, arch_aarch64, arch_arm,
	arch_riscv64, arch_mips, arch_mips64, arch_loongarch64;

/* Ends with NULL. */
extern const struct arch *const arch_tables[];

/* The CFI column that usually holds the return address. */
static inline unsigned arch_return_column(const struct arch *arch)
{
	return arch->link != REG_NONE ? arch->link : arch->dwarf_pc;
}

/* The table for an ELF header's machine and class, or NULL. */
const struct arch *arch_find(unsigned machine, unsigned elf_class,
			     struct error *err);

/* The registers to ask perf for, and those that it gives for that mask. */
uint64_t arch_sampled_mask(const struct arch *arch);
struct regs arch_sampled_regs(const struct arch *arch, const uint64_t *values);

/* Fill REGS from BYTES, which hold one word for each of SLOTS. */
void arch_load_regs(const struct arch *arch, const struct reg_slots *slots,
		    const uint8_t *bytes, bool big_endian, struct regs *regs);
