#include "serve/registers.h"

#include "serve/packet.h"

/* Offsets in bytes. Each byte is two digits. */
enum {
	WORD = 8,
	X86_FLOATS_AT = 164,
	X86_FS_BASE_AT = 544,
	X86_EXTENSIONS_AT = X86_FS_BASE_AT + 2 * WORD,
	ARM_VECTORS_AT = 268,
	ARM_VECTORS = 32,
	ARM_FIRST_SAVED = 8,
};

/* The packet begins with these, in words. */
static struct reg_slots general_slots(const struct arch *arch)
{
	static const uint8_t x86[] = { 0, 3,  2,  1,  4,  5,  6,  7,	 8,
				       9, 10, 11, 12, 13, 14, 15, REG_PC };

	return arch == &arch_x86_64 ? (struct reg_slots){ x86, sizeof(x86) }
				    : arch->prstatus;
}

void registers_set(const struct arch *arch, uint64_t number, uint64_t value,
		   struct regs *regs)
{
	struct reg_slots slots = general_slots(arch);

	if (number < slots.count)
		regs_set(regs, slots.regs[number], value);
}

static char *word_at(const struct text *digits, size_t offset)
{
	return 2 * (offset + WORD) <= digits->length ? digits->data + 2 * offset
						     : NULL;
}

struct regs registers_parse(const struct arch *arch, const struct text *digits)
{
	struct regs regs = { 0 };
	uint64_t value;

	for (size_t i = 0; i < general_slots(arch).count; i++)
		if (packet_get_word(word_at(digits, i * WORD) ?: "", &value))
			registers_set(arch, i, value, &regs);
	if (arch == &arch_x86_64 &&
	    packet_get_word(word_at(digits, X86_FS_BASE_AT) ?: "", &value))
		regs_set(&regs, REG_THREAD_POINTER, value);
	return regs;
}

static void forget(struct text *digits, size_t start, size_t end, char unknown)
{
	end = MIN(end, digits->length / 2);
	if (digits->data && start < end)
		memset(digits->data + 2 * start, unknown, 2 * (end - start));
}

/* What belongs to the OS thread stays: segments, TLS and signing masks. */
void registers_replace(const struct arch *arch, struct register_format format,
		       const struct saved_registers *saved, struct text *digits)
{
	struct reg_slots slots = general_slots(arch);

	forget(digits, 0, slots.count * WORD, format.unknown);
	for (size_t i = 0; i < slots.count && word_at(digits, i * WORD); i++)
		if (regs_has(&saved->regs, slots.regs[i]))
			packet_put_word(word_at(digits, i * WORD),
					saved->regs.value[slots.regs[i]]);
	if (arch == &arch_x86_64) {
		forget(digits, X86_FLOATS_AT, X86_FS_BASE_AT, format.unknown);
		forget(digits, X86_EXTENSIONS_AT, SIZE_MAX, format.unknown);
		return;
	}
	for (size_t i = 0; i < ARM_VECTORS; i++) {
		size_t at = ARM_VECTORS_AT + i * format.vector_size;
		bool is_saved = i - ARM_FIRST_SAVED < SAVED_VECTORS;

		/* The protocol cannot mark half of a register as unknown. */
		forget(digits, at, at + format.vector_size,
		       (char)(is_saved ? '0' : format.unknown));
		if (is_saved && word_at(digits, at))
			packet_put_word(word_at(digits, at),
					saved->vectors[i - ARM_FIRST_SAVED]);
	}
}
