/*
 * Call frame information (CFI): the rules that give a caller's registers.
 *
 * libdw splits the section into entries, and we run their instructions.
 * dwarf_cfi_addrframe would do both. But in elfutils 0.188 it refuses ABIs that
 * have no back end (MIPS, LoongArch), and it reports a register with no rule as
 * undefined (x86-64's rbx), which loses its value.
 */
#pragma once

#include "arch/arch.h"
#include "debuginfo/cfi_table.h"

enum cfi_rule_kind {
	CFI_UNSPECIFIED, /* the ABI decides */
	CFI_UNDEFINED,
	CFI_SAME,
	CFI_AT_OFFSET, /* saved at CFA + offset */
	CFI_IS_OFFSET,
	CFI_IS_REGISTER, /* register + offset */
	CFI_AT_EXPRESSION,
	CFI_IS_EXPRESSION,
};

struct cfi_rule {
	uint8_t kind;
	uint8_t reg;
	int64_t offset;	     /* or the size of the expression */
	const uint8_t *code; /* the expression; lives as long as the image */
};

struct cfi_row {
	struct cfi_rule cfa; /* CFI_IS_REGISTER or CFI_IS_EXPRESSION */
	struct cfi_rule regs[REG_PC + 1];
	uint64_t function; /* where the entry's code starts, or 0 */
	uint8_t return_column;
	bool signal_frame;
};

/* The row for ADDRESS. False if the instructions are malformed. */
bool cfi_run(const struct cfi_entry *entry, uint64_t address,
	     struct cfi_row *out);
