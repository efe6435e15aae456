/* The AArch64 ABI. */
#include "arch/arch.h"

#include <elf.h>

/* clang-format off */
enum { FP = 29, LR, SP, PC };

/* State Threads saves d8 to d15 after these. */
static const uint8_t context[] = {
	19, 20, 21, 22, 23, 24, 25, 26, 27, 28, FP, REG_PC, REG_NONE, SP,
};

static const uint8_t prstatus[] = {
	0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19,
	20, 21, 22, 23, 24, 25, 26, 27, 28, FP, LR, SP, REG_PC,
};

static const struct signal_frame signal_frames[] = {
	/* mov x8, #139; svc #0 */
	{ { 0xd2801168, 0xd4000001 }, 312, 568, 8, { prstatus, 32 } },
	{ .slot_size = 0 },
};

const struct arch arch_aarch64 = {
	.name = "aarch64",
	.machine = EM_AARCH64,
	.word_size = 8,
	.long_long_alignment = 8,
	.signs_returns = true,
	.names = {
		"x0", "x1", "x2", "x3", "x4", "x5", "x6", "x7", "x8", "x9",
		"x10", "x11", "x12", "x13", "x14", "x15", "x16", "x17", "x18",
		"x19", "x20", "x21", "x22", "x23", "x24", "x25", "x26",
		"x27", "x28", "x29", "x30", "sp", [REG_PC] = "pc",
	},
	.sp = SP,
	.fp = FP,
	.link = LR,
	.dwarf_pc = PC,
	.preserved = 0x7ff << 19,
	.context = { context, sizeof(context) },
	.prstatus = { prstatus, sizeof(prstatus) },
	.sampled = { prstatus, sizeof(prstatus) },
	.pointer_note = NT_ARM_TLS,
	.tls_style = TLS_AFTER_HEADER,
	.signal_frames = signal_frames,
	/* The record may be anywhere in its frame: the CFA may be higher. */
	.frame = { .cfa_from_fp = 16, .fp_from_cfa = -16, .return_from_cfa = -8 },
};
/* clang-format on */
