/* The x86-64 ABI. */
#include "arch/arch.h"

#include <elf.h>

/* clang-format off */
enum {
	RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP,
	R8, R9, R10, R11, R12, R13, R14, R15, RIP,
};

static const uint8_t context[] = { RBX, RBP, R12, R13, R14, R15, RSP, REG_PC };

static const uint8_t sampled[] = {
	RAX, RBX, RCX, RDX, RSI, RDI, RBP, RSP, REG_PC,
	[9 ... 15] = REG_NONE, R8, R9, R10, R11, R12, R13, R14, R15,
};

static const uint8_t prstatus[] = {
	R15, R14, R13, R12, RBP, RBX, R11, R10, R9, R8, RAX, RCX, RDX, RSI, RDI,
	REG_NONE, REG_PC, REG_NONE, REG_NONE, RSP, REG_NONE, REG_THREAD_POINTER,
};

static const uint8_t sigcontext[] = {
	R8, R9, R10, R11, R12, R13, R14, R15,
	RDI, RSI, RBP, RBX, RDX, RAX, RCX, RSP,
};

static const struct signal_frame signal_frames[] = {
	/* mov $15, %rax; syscall */
	{ { 0x0fc0c748, 0x0f000000 }, 40, 168, 8, { sigcontext, 16 } },
	{ .slot_size = 0 },
};

const struct arch arch_x86_64 = {
	.name = "x86-64",
	.machine = EM_X86_64,
	.word_size = 8,
	.long_long_alignment = 8,
	.names = {
		"rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp",
		"r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15",
		[REG_PC] = "pc", [REG_THREAD_POINTER] = "fs_base",
	},
	.sp = RSP,
	.fp = RBP,
	.link = REG_NONE,
	.dwarf_pc = RIP,
	.preserved = 1 << RBX | 1 << RBP | 0xf << R12,
	.context = { context, sizeof(context) },
	.prstatus = { prstatus, sizeof(prstatus) },
	.sampled = { sampled, sizeof(sampled) },
	.tls_style = TLS_BELOW_POINTER,
	.signal_frames = signal_frames,
	.has_x86_calls = true,
	.fault = { .trap_at = 200, .address_at = 216, .info_at = 304 },
	.frame = { .cfa_from_fp = 16, .fp_from_cfa = -16, .return_from_cfa = -8 },
};
/* clang-format on */
