/* The 32-bit ARM ABI. */
#include "arch/arch.h"

#include <elf.h>

/* clang-format off */
enum { FP = 11, SP = 13, LR, PC };

/* State Threads may save d8 to d15 after these. */
static const uint8_t context[] = { 4, 5, 6, 7, 8, 9, 10, FP, SP, REG_PC };

static const uint8_t prstatus[] = {
	0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, FP, 12, SP, LR, REG_PC,
};

/* mov r7, #119 or #173; svc. In ARM and in Thumb. 173 has a siginfo first. */
static const struct signal_frame signal_frames[] = {
	{ { 0xe3a07077, 0xef000000 }, 32, 92, 4, { prstatus, 15 } },
	{ { 0xe3a07077, 0xef900077 }, 32, 92, 4, { prstatus, 15 } },
	{ { 0x0777f04f, 0xbf00df00 }, 32, 92, 4, { prstatus, 15 } },
	{ { 0xe3a070ad, 0xef000000 }, 160, 220, 4, { prstatus, 15 } },
	{ { 0xe3a070ad, 0xef9000ad }, 160, 220, 4, { prstatus, 15 } },
	{ { 0x07adf04f, 0xbf00df00 }, 160, 220, 4, { prstatus, 15 } },
	{ .slot_size = 0 },
};
/* clang-format on */

/* This decodes only Thumb, which distributions use for their C libraries. */
static unsigned decode_prologue(const struct arch *arch, uint32_t code,
				struct stack_effect *out)
{
	uint32_t first = code & 0xffff;

	if ((first & 0xfe00) == 0xb400) /* push */
		out->saved = (first & 0xff) | (first & 0x100) << (LR - 8);
	else if (first == 0xe92d) /* push.w */
		out->saved = code >> 16;
	out->sp_change = -arch->word_size * __builtin_popcount(out->saved);
	if ((first & 0xff00) == 0xb000) /* add or sub sp */
		out->sp_change =
			(int32_t)(first & 0x7f) * (first & 0x80 ? -4 : 4);
	return first >= 0xe800 ? 4 : 2;
}

/* clang-format off */
const struct arch arch_arm = {
	.name = "arm",
	.machine = EM_ARM,
	.word_size = 4,
	.long_long_alignment = 8,
	.has_thumb = true,
	.names = {
		"r0", "r1", "r2", "r3", "r4", "r5", "r6", "r7", "r8", "r9",
		"r10", "r11", "r12", "sp", "lr", [REG_PC] = "pc",
	},
	.sp = SP,
	.fp = FP,
	.link = LR,
	.dwarf_pc = PC,
	.preserved = 0xff << 4,
	.context = { context, sizeof(context) },
	.prstatus = { prstatus, sizeof(prstatus) },
	.sampled = { prstatus, sizeof(prstatus) },
	.signal_frames = signal_frames,
	.decode_prologue = decode_prologue,
};
/* clang-format on */
