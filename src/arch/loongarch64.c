/* The LoongArch 64 ABI. */
#include "arch/arch.h"

/* clang-format off */
enum { MACHINE = 258 }; /* EM_LOONGARCH, which glibc has from 2.36 */
enum { RA = 1, SP = 3, FP = 22, S0 };

static const uint8_t context[] = {
	SP, REG_PC, FP, S0, 24, 25, 26, 27, 28, 29, 30, 31,
};

static const uint8_t sampled[] = {
	REG_PC, RA, REG_NONE, SP, [4 ... 21] = REG_NONE, FP, S0, 24, 25, 26, 27,
	28, 29, 30, 31,
};

static const uint8_t prstatus[] = {
	0, RA, REG_THREAD_POINTER, SP, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15,
	16, 17, 18, 19, 20, 21, FP, S0, 24, 25, 26, 27, 28, 29, 30, 31,
	REG_NONE, REG_PC,
};

/* ori or addi.w a7, zero, 139; syscall 0 */
static const struct signal_frame signal_frames[] = {
	{ { 0x03822c0b, 0x002b0000 }, 312, 304, 8, { prstatus, 32 } },
	{ { 0x02822c0b, 0x002b0000 }, 312, 304, 8, { prstatus, 32 } },
	{ .slot_size = 0 },
};

const struct arch arch_loongarch64 = {
	.name = "loongarch64",
	.machine = MACHINE,
	.word_size = 8,
	.long_long_alignment = 8,
	.names = {
		"r0", "r1", "r2", "r3", "r4", "r5", "r6", "r7", "r8", "r9",
		"r10", "r11", "r12", "r13", "r14", "r15", "r16", "r17", "r18",
		"r19", "r20", "r21", "r22", "r23", "r24", "r25", "r26", "r27",
		"r28", "r29", "r30", "r31",
		[REG_PC] = "pc", [REG_THREAD_POINTER] = "r2",
	},
	.sp = SP,
	.fp = FP,
	.link = RA,
	.dwarf_pc = REG_NONE,
	.preserved = UINT64_C(0x3ff) << FP,
	.context = { context, sizeof(context) },
	.prstatus = { prstatus, sizeof(prstatus) },
	.sampled = { sampled, sizeof(sampled) },
	.tls_style = TLS_AT_POINTER,
	.signal_frames = signal_frames,
	.frame = { .cfa_from_fp = 0, .fp_from_cfa = -16, .return_from_cfa = -8 },
};
/* clang-format on */
