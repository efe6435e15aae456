/* The RISC-V 64 ABI. */
#include "arch/arch.h"

#include <elf.h>

/* clang-format off */
enum { RA = 1, SP, S0 = 8, S1, S2 = 18 };

static const uint8_t context[] = {
	SP, REG_PC, S0, S1, S2, 19, 20, 21, 22, 23, 24, 25, 26, 27,
};

static const uint8_t prstatus[] = {
	REG_PC, RA, SP, 3, REG_THREAD_POINTER, 5, 6, 7, S0, S1, 10, 11, 12, 13,
	14, 15, 16, 17, S2, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31,
};

static const struct signal_frame signal_frames[] = {
	/* li a7, 139; ecall */
	{ { 0x08b00893, 0x00000073 }, 304, 304, 8, { prstatus, 32 } },
	{ .slot_size = 0 },
};
/* clang-format on */

/* WIDTH bits of CODE from bit FROM, moved to bit TO. */
static int32_t bits(uint32_t code, unsigned from, unsigned width, unsigned to)
{
	return (int32_t)((code >> from & ((1U << width) - 1)) << to);
}

static unsigned decode_prologue(const struct arch *arch, uint32_t code,
				struct stack_effect *out)
{
	(void)arch;
	if ((code & 0xfffff) == 0x10113) { /* addi sp, sp */
		out->sp_change = (int32_t)code >> 20;
	} else if ((code & 0xff07f) == 0x13023) { /* sd to (sp) */
		out->saved = 1U << bits(code, 20, 5, 0);
		out->saved_at =
			((int32_t)code >> 25) * 32 + bits(code, 7, 5, 0);
	} else if ((code & 0xef83) == 0x0101) { /* c.addi sp */
		out->sp_change = bits(code, 2, 5, 0) - bits(code, 12, 1, 5);
	} else if ((code & 0xef83) == 0x6101) { /* c.addi16sp */
		out->sp_change = bits(code, 6, 1, 4) + bits(code, 2, 1, 5) +
				 bits(code, 5, 1, 6) + bits(code, 3, 2, 7) -
				 bits(code, 12, 1, 9);
	} else if ((code & 0xe003) == 0xe002) { /* c.sdsp */
		out->saved = 1U << bits(code, 2, 5, 0);
		out->saved_at = bits(code, 10, 3, 3) + bits(code, 7, 3, 6);
	}
	return (code & 3) == 3 ? 4 : 2;
}

/* clang-format off */
const struct arch arch_riscv64 = {
	.name = "riscv64",
	.machine = EM_RISCV,
	.word_size = 8,
	.long_long_alignment = 8,
	.names = {
		"zero", "ra", "sp", "gp", "tp", "t0", "t1", "t2", "s0", "s1",
		"a0", "a1", "a2", "a3", "a4", "a5", "a6", "a7", "s2", "s3", "s4",
		"s5", "s6", "s7", "s8", "s9", "s10", "s11", "t3", "t4", "t5", "t6",
		[REG_PC] = "pc", [REG_THREAD_POINTER] = "tp",
	},
	.sp = SP,
	.fp = S0,
	.link = RA,
	.dwarf_pc = REG_NONE,
	.preserved = 3 << S0 | 0x3ff << S2,
	.context = { context, sizeof(context) },
	.prstatus = { prstatus, sizeof(prstatus) },
	.sampled = { prstatus, sizeof(prstatus) },
	.tls_style = TLS_AT_POINTER,
	.signal_frames = signal_frames,
	.frame = { .cfa_from_fp = 0, .fp_from_cfa = -16, .return_from_cfa = -8 },
	.decode_prologue = decode_prologue,
};
/* clang-format on */
