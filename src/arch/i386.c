/* The i386 ABI. */
#include "arch/arch.h"

#include <elf.h>

/* clang-format off */
enum { EAX, ECX, EDX, EBX, ESP, EBP, ESI, EDI, EIP };

static const uint8_t context[] = { EBX, ESI, EDI, EBP, ESP, REG_PC };

static const uint8_t sampled[] = {
	EAX, EBX, ECX, EDX, ESI, EDI, EBP, ESP, REG_PC,
};

static const uint8_t prstatus[] = {
	EBX, ECX, EDX, ESI, EDI, EBP, EAX, REG_NONE, REG_NONE, REG_NONE,
	REG_NONE, REG_NONE, REG_PC, REG_NONE, REG_NONE, ESP,
};

static const uint8_t sigcontext[] = { EDI, ESI, EBP, ESP, EBX, EDX, ECX, EAX };

static const struct signal_frame signal_frames[] = {
	/* pop %eax; mov $119, %eax; int $0x80 */
	{ { 0x0077b858, 0x80cd0000 }, 20, 60, 4, { sigcontext, 8 } },
	{ .slot_size = 0 },
};

const struct arch arch_i386 = {
	.name = "i386",
	.machine = EM_386,
	.word_size = 4,
	.long_long_alignment = 4,
	.names = {
		"eax", "ecx", "edx", "ebx", "esp", "ebp", "esi", "edi",
		[REG_PC] = "pc",
	},
	.sp = ESP,
	.fp = EBP,
	.link = REG_NONE,
	.dwarf_pc = EIP,
	.preserved = 1 << EBX | 1 << EBP | 1 << ESI | 1 << EDI,
	.context = { context, sizeof(context) },
	.prstatus = { prstatus, sizeof(prstatus) },
	.sampled = { sampled, sizeof(sampled) },
	/* The base of the first TLS descriptor, which the C library uses. */
	.pointer_note = NT_386_TLS,
	.pointer_at = 4,
	.tls_style = TLS_BELOW_POINTER,
	.signal_frames = signal_frames,
	.has_x86_calls = true,
	.frame = { .cfa_from_fp = 8, .fp_from_cfa = -8, .return_from_cfa = -4 },
};
/* clang-format on */
