/* Registers as the digits of a g packet, on x86-64 and AArch64. */
#pragma once

#include "arch/arch.h"
#include "base/text.h"

enum { SAVED_VECTORS = 8 };

/* What a parked coroutine has saved. */
struct saved_registers {
	struct regs regs;
	uint64_t vectors[SAVED_VECTORS]; /* d8 to d15, on AArch64 */
};

/* How one session shows registers. */
struct register_format {
	size_t vector_size; /* on AArch64: 16, or more with SVE */
	char unknown;	    /* GDB takes `x`, and LLDB only `0` */
};

static inline bool registers_are_known(const struct arch *arch)
{
	return arch == &arch_x86_64 || arch == &arch_aarch64;
}

/* Set the register that has this NUMBER in the protocol, if we use it. */
void registers_set(const struct arch *arch, uint64_t number, uint64_t value,
		   struct regs *regs);

struct regs registers_parse(const struct arch *arch, const struct text *digits);

/*
 * Turn the DIGITS of an OS thread into those of one of its parked coroutines.
 */
void registers_replace(const struct arch *arch, struct register_format format,
		       const struct saved_registers *saved,
		       struct text *digits);
