#include "perf/pt/branch.h"

#include <string.h>

static bool is_prefix(uint8_t byte)
{
	static const uint8_t legacy[] = { 0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65,
					  0x66, 0x67, 0xf0, 0xf2, 0xf3 };

	return (byte & 0xf0) == 0x40 || memchr(legacy, byte, sizeof(legacy));
}

/* OPERATION is the reg field of the ModRM byte after the opcode 0xff. */
static struct branch classify_indirect(unsigned operation)
{
	static const enum branch_kind kinds[8] = {
		[2] = BRANCH_CALL,
		/* a far call: its return is not compressed */
		[3] = BRANCH_JUMP,
		[4] = BRANCH_JUMP,
		[5] = BRANCH_JUMP,
	};

	return (struct branch){ kinds[operation], .indirect = true };
}

struct branch branch_classify(const uint8_t code[BRANCH_BYTES])
{
	unsigned at = 0;

	while (at < BRANCH_BYTES - 2 && is_prefix(code[at]))
		at++;

	uint8_t next = code[at + 1];

	switch (code[at]) {
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3:
		return (struct branch){ BRANCH_CONDITIONAL, .size = at + 2 };
	case 0xe8:
		return (struct branch){ BRANCH_CALL, .size = at + 5 };
	case 0xe9:
	case 0xeb:
		return (struct branch){ .kind = BRANCH_JUMP };
	case 0xc2:
	case 0xc3:
		return (struct branch){ BRANCH_RETURN, .indirect = true };
	case 0xca:
	case 0xcb:
		return (struct branch){ BRANCH_JUMP, .indirect = true };
	case 0xcc:
	case 0xcd:
	case 0xcf:
	case 0xf1:
		return (struct branch){ .kind = BRANCH_TRAP };
	case 0x9d:
		return (struct branch){ at ? BRANCH_TRAP : BRANCH_NONE,
					.pops_flags = !at };
	case 0xff:
		return classify_indirect(next >> 3 & 7);
	case 0x0f:
		if ((next & 0xf0) == 0x80)
			return (struct branch){ BRANCH_CONDITIONAL,
						.size = at + 6 };
		return (struct branch){ .kind = next == 0x05
							? BRANCH_SYSTEM_CALL
						: next == 0x34 ? BRANCH_TRAP
							       : BRANCH_NONE };
	default:
		return (struct branch){ .pushes_flags = code[at] == 0x9c };
	}
}
