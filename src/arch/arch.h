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

/* A kind of frame that the kernel lays under a signal handler. */
struct signal_frame {
	/* What the handler returns to. It may lack CFI and be in no module. */
	uint32_t code[2];
	uint16_t regs_at, pc_at; /* from sp */
	uint8_t slot_size;
	struct reg_slots slots;
};

/* What an instruction of a prologue does to the stack. */
struct stack_effect {
	int32_t sp_change;
	uint32_t saved;	  /* these registers, in rising order, ... */
	int32_t saved_at; /* ... from here above the new sp */
};

/* Where a signal frame, from its sp, has the trap. Zeroed if it is unknown. */
struct fault_record {
	uint16_t trap_at, address_at, info_at;
};

enum tls_style {
	TLS_BELOW_POINTER, /* the program's block ends at the thread pointer */
	TLS_AFTER_HEADER,  /* it follows two words there */
	TLS_AT_POINTER,
};

struct arch {
	const char *name;
	uint16_t machine; /* e_machine */
	uint8_t word_size;
	uint8_t long_long_alignment;
	bool code_follows_byte_order; /* otherwise it is always little-endian */
	bool has_thumb;		      /* bit 0 of a code address is a mode */
	bool signs_returns;	      /* their high bits may be a signature */

	const char *names[REGS_COUNT]; /* as GDB calls them */
	uint8_t sp, fp;
	uint8_t link; /* where a call leaves its return address, or REG_NONE */
	uint8_t dwarf_pc;   /* its DWARF number, or REG_NONE if it has none */
	uint64_t preserved; /* the registers that survive a call */

	struct reg_slots context;  /* what State Threads saves at a switch */
	struct reg_slots prstatus; /* the kernel's NT_PRSTATUS register set */
	struct reg_slots sampled;  /* by the bits of perf's sample_regs_user */

	/* The thread pointer is in PRSTATUS, in this other set, or unknown. */
	uint16_t pointer_note, pointer_at;
	enum tls_style tls_style;

	/* Ways to unwind code that has no CFI. Each may be zeroed or NULL. */
	const struct signal_frame *signal_frames; /* up to a zeroed one */
	struct {
		int8_t cfa_from_fp;
		int8_t fp_from_cfa;
		int8_t return_from_cfa;
	} frame;
	/*
	 * Decode the instruction that starts the 4 bytes CODE; return its size.
	 */
	unsigned (*decode_prologue)(const struct arch *arch, uint32_t code,
				    struct stack_effect *out);
	bool has_x86_calls;
	struct fault_record fault;
};

extern const struct arch arch_x86_64, arch_i386, arch_aarch64, arch_arm,
	arch_riscv64, arch_mips, arch_mips64, arch_loongarch64;

/* Ends with NULL. */
extern const struct arch *const arch_tables[];

/* The column in which CFI usually has the return address. */
static inline unsigned arch_return_column(const struct arch *arch)
{
	return arch->link != REG_NONE ? arch->link : arch->dwarf_pc;
}

/* The table for an ELF header's machine and class, or NULL. */
const struct arch *arch_find(unsigned machine, unsigned elf_class,
			     struct error *err);

/* Fill REGS from BYTES, which hold one word for each of SLOTS. */
void arch_load_regs(const struct arch *arch, const struct reg_slots *slots,
		    const uint8_t *bytes, bool big_endian, struct regs *regs);
