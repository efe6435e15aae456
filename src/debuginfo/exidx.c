#include "debuginfo/exidx.h"

#include "debuginfo/image.h"

enum {
	ENTRY_SIZE = 8,
	CANNOT_UNWIND = 1,
	OPS_MAX = 32,
	SP = 13,
	LR = 14,
	PC = 15,
};

static const uint32_t COMPACT = 0x80000000;

static bool read_word(struct image *image, uint64_t address, uint32_t *out)
{
	const uint8_t *bytes = image_bytes(image, address, 4);

	if (bytes)
		*out = bytes_load(bytes, 4, image_big_endian(image));
	return bytes != NULL;
}

/* Where the 31-bit offset OFFSET, stored at ADDRESS, points. */
static uint32_t follow(uint64_t address, uint32_t offset)
{
	return address + ((int32_t)(offset << 1) >> 1);
}

/* The address of the last entry that starts at or below ADDRESS, or 0. */
static uint64_t find_entry(struct image *image, uint64_t address)
{
	GElf_Shdr table;
	uint64_t low = 0;

	if (!image_section(image, ".ARM.exidx", &table))
		return 0;
	for (uint64_t high = table.sh_size / ENTRY_SIZE; low < high;) {
		uint64_t middle = low + (high - low) / 2;
		uint64_t entry = table.sh_addr + middle * ENTRY_SIZE;
		uint32_t start;

		if (!read_word(image, entry, &start))
			return 0;
		if (follow(entry, start) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? table.sh_addr + (low - 1) * ENTRY_SIZE : 0;
}

/* Copy ENTRY's operations to OPS, and return their size; 0 if it has none. */
static size_t read_ops(struct image *image, uint64_t entry, uint8_t *ops)
{
	uint64_t at = entry + 4;
	uint32_t word;

	if (!read_word(image, at, &word) || word == CANNOT_UNWIND)
		return 0;
	if (!(word & COMPACT) &&
	    !read_word(image, at = follow(at, word), &word))
		return 0;

	/* GCC's personality routines put a count of words in the first byte. */
	bool named = !(word & COMPACT);
	bool is_long = !named && (word >> 24 & 0xf) != 0;

	if (named && !read_word(image, at += 4, &word))
		return 0;

	size_t more = named ? word >> 24 : is_long ? word >> 16 & 0xff : 0;
	size_t size = is_long ? 2 : 3;

	if (size + 4 * more > OPS_MAX)
		return 0;
	bytes_store(ops, size, true, word);
	for (; more--; size += 4) {
		if (!read_word(image, at += 4, &word))
			return 0;
		bytes_store(ops + size, 4, true, word);
	}
	return size;
}

/* Offsets here count from the CFA's register. exidx_row converts them. */
static void pop(struct cfi_row *row, unsigned mask)
{
	for (unsigned reg = 0; reg <= PC; reg++)
		if (mask >> reg & 1) {
			row->regs[reg] =
				(struct cfi_rule){ .kind = CFI_AT_OFFSET,
						   .offset = row->cfa.offset };
			row->cfa.offset += 4;
		}
}

static bool run(struct cfi_row *row, struct cursor *ops)
{
	unsigned op = cursor_uint(ops, 1);
	int64_t *sp = &row->cfa.offset;

	if (op < 0x80) {
		*sp += (op & 0x40 ? -4L : 4L) * ((op & 0x3f) + 1);
	} else if (op < 0x90) {
		unsigned mask = ((op & 0xf) << 8 | cursor_uint(ops, 1)) << 4;

		pop(row, mask);
		return mask && !(mask >> SP & 1);
	} else if (op < 0xa0) {
		row->cfa =
			(struct cfi_rule){ CFI_IS_REGISTER, op & 0xf, 0, NULL };
	} else if (op < 0xb0) {
		pop(row, ((2U << (op & 7)) - 1) << 4 | (op & 8 ? 1U << LR : 0));
	} else if (op == 0xb1) {
		pop(row, cursor_uint(ops, 1) & 0xf);
	} else if (op == 0xb2) {
		*sp += 0x204 + 4 * (int64_t)(cursor_uleb(ops) & 0xffffff);
	} else if (op == 0xc8 || op == 0xc9) { /* floating-point registers */
		*sp += 8 * (int64_t)((cursor_uint(ops, 1) & 0xf) + 1);
	} else if (op >= 0xd0 && op < 0xd8) {
		*sp += 8L * ((op & 7) + 1);
	} else {
		return op == 0xb0;
	}
	return true;
}

bool exidx_row(struct image *image, uint64_t address, struct cfi_row *out)
{
	uint64_t entry = find_entry(image, address);
	uint8_t bytes[OPS_MAX];
	size_t size = entry ? read_ops(image, entry, bytes) : 0;
	struct cursor ops = { bytes, bytes + size, false, !size };

	*out = (struct cfi_row){ .cfa = { CFI_IS_REGISTER, SP, 0, NULL } };
	while (cursor_more(&ops))
		if (!run(out, &ops))
			return false;
	for (unsigned reg = 0; reg <= PC; reg++)
		out->regs[reg].offset -= out->cfa.offset;
	out->return_column = out->regs[PC].kind ? PC : LR;
	return !ops.failed;
}
