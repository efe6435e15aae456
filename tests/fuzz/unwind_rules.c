/*
 * Unwinding by rules of any bytes. The input is a byte each for the ABI, the
 * kind of rules and the pc, and then the code, which is those rules too.
 */
#include "fuzz.h"

#include "../unit/support/fake_file.h"
#include "unwind/unwind.h"

enum {
	HEADER_SIZE = 3,
	STACK = FAKE_MEMORY + FAKE_DATA_SIZE,
	STACK_SIZE = 1024,
};

/* Return addresses, with frame pointers between them. */
static void fill_stack(struct fake *fake)
{
	uint64_t word = fake->target->arch->word_size;

	for (uint64_t at = 0; at < STACK_SIZE; at += 2 * word) {
		fake_put(fake, STACK + at, STACK + at + 4 * word);
		fake_put(fake, STACK + at + word, FAKE_CODE + at / word % 64);
	}
}

static void load(struct fake *fake, uint8_t kind, const uint8_t *bytes,
		 size_t size)
{
	static const char *const names[] = { ".eh_frame", ".debug_frame",
					     ".ARM.exidx", NULL };
	struct fake_file file = { fake, .code_name = names[kind % 4] };

	text_add_bytes(&file.code, bytes, size);
	if (kind & 4)
		fake_file_define(&file, "function",
				 FAKE_CODE | fake->target->arch->has_thumb,
				 256);
	fake_file_install(&file);
}

FUZZ(unwind_rules)
{
	if (size < HEADER_SIZE)
		return;

	const struct arch *arch = arch_tables[data[0] % 8];
	const struct stack_bounds stack = { STACK, STACK + STACK_SIZE - 64,
					    STACK + STACK_SIZE };
	AUTO_FAKE struct fake fake;
	struct regs regs = { 0 };

	fake_init(&fake, arch, data[0] & 8);
	fill_stack(&fake);
	load(&fake, data[1], data + HEADER_SIZE, size - HEADER_SIZE);
	for (unsigned reg = 0; reg < REGS_GENERAL - 8; reg++)
		regs_set(&regs, reg, STACK + 16 * reg);
	if (arch->link != REG_NONE)
		regs_set(&regs, arch->link, FAKE_CODE + 8);
	regs_set(&regs, arch->sp, STACK);
	regs_set(&regs, REG_PC, FAKE_CODE + data[2]);

	CLEANUP(site_cache_fini)
	struct site_cache sites = { .target = fake.target };
	CLEANUP(trace_fini) struct trace trace = { 0 };

	EXPECT(unwind(&sites, &regs, data[1] & 8,
		      data[1] & 16 ? &(struct stack_bounds){ 0 } : &stack,
		      &trace));
	EXPECT(trace.frames.count <= UNWIND_FRAMES_MAX);
}
