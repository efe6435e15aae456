/* The MIPS o32 and n64 ABIs, which differ mainly in the size of a word. */
#include "arch/arch.h"

#include <elf.h>

/* clang-format off */
enum { S0 = 16, GP = 28, SP, FP, RA };

/* The order of State Threads' assembly. Its unused JB_* macros are wrong. */
static const uint8_t context[] = {
	SP, REG_PC, GP, S0, 17, 18, 19, 20, 21, 22, 23, FP,
};

static const uint8_t sampled[] = {
	REG_PC, [1 ... 15] = REG_NONE, S0, 17, 18, 19, 20, 21, 22, 23,
	[24 ... 27] = REG_NONE, GP, SP, FP, RA,
};

/* o32 starts with six words of padding, which n64 lacks. */
enum { PADDING = 6 };
static const uint8_t prstatus[] = {
	REG_NONE, REG_NONE, REG_NONE, REG_NONE, REG_NONE, REG_NONE,
	0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, S0, 17, 18, 19,
	20, 21, 22, 23, 24, 25, 26, 27, GP, SP, FP, RA,
	REG_NONE, REG_NONE, REG_PC,
};

/* li v0, NUMBER; syscall */
static const struct signal_frame o32_signal_frames[] = {
	{ { 0x24021017, 0xc }, 40, 32, 8, { prstatus + PADDING, 32 } },
	{ { 0x24021061, 0xc }, 192, 184, 8, { prstatus + PADDING, 32 } },
	{ .slot_size = 0 },
};

static const struct signal_frame n64_signal_frames[] = {
	{ { 0x2402145b, 0xc }, 192, 768, 8, { prstatus + PADDING, 32 } },
	{ .slot_size = 0 },
};
/* clang-format on */

static unsigned decode_prologue(const struct arch *arch, uint32_t code,
				struct stack_effect *out)
{
	bool wide = arch->word_size == 8;

	if (code >> 16 == (wide ? 0x67bd : 0x27bd)) { /* (d)addiu sp, sp */
		out->sp_change = (int16_t)code;
	} else if (code >> 21 == (wide ? 0x7fd : 0x57d)) { /* sd, sw to (sp) */
		out->saved = 1U << (code >> 16 & 31);
		out->saved_at = (int16_t)code;
	}
	return 4;
}

/* clang-format off */
/* The arguments are the names of registers 8 to 15, which differ. */
#define BOTH_ABIS(...)                                                         \
	.machine = EM_MIPS,                                                    \
	.long_long_alignment = 8,                                              \
	.code_follows_byte_order = true,                                       \
	.names = {                                                             \
		"zero", "at", "v0", "v1", "a0", "a1", "a2", "a3", __VA_ARGS__, \
		"s0", "s1", "s2", "s3", "s4", "s5", "s6", "s7", "t8", "t9",    \
		"k0", "k1", "gp", "sp", "s8", "ra", [REG_PC] = "pc",           \
	},                                                                     \
	.sp = SP,                                                              \
	.fp = FP,                                                              \
	.link = RA,                                                            \
	.dwarf_pc = REG_NONE,                                                  \
	.preserved = 0xff << S0 | 1 << GP | 1 << FP,                           \
	.context = { context, sizeof(context) },                               \
	.decode_prologue = decode_prologue

const struct arch arch_mips = {
	BOTH_ABIS("t0", "t1", "t2", "t3", "t4", "t5", "t6", "t7"),
	.name = "mips",
	.word_size = 4,
	.prstatus = { prstatus, sizeof(prstatus) },
	.sampled = { sampled, sizeof(sampled) },
	.signal_frames = o32_signal_frames,
};

const struct arch arch_mips64 = {
	BOTH_ABIS("a4", "a5", "a6", "a7", "t0", "t1", "t2", "t3"),
	.name = "mips64",
	.word_size = 8,
	.prstatus = { prstatus + PADDING, sizeof(prstatus) - PADDING },
	.sampled = { sampled, sizeof(sampled) },
	.signal_frames = n64_signal_frames,
};
/* clang-format on */
