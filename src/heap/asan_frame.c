#include "heap/asan_frame.h"

enum {
	MAGIC = 0x41b58ab3,
	REACH = 1 << 15,
	LIST_SIZE_MAX = 1 << 16,
};

/* The variables follow a mark, the address of the list, and the function. */
static uint64_t find_base(struct target *target, const struct frame *frame)
{
	uint64_t word = target->arch->word_size;
	uint64_t value;

	for (uint64_t at = frame->sp; at < frame->cfa && at - frame->sp < REACH;
	     at += word)
		if (target_read_word(target, at, &value) && value == MAGIC &&
		    target_read_word(target, at + 2 * word, &value) &&
		    value == frame->site->function)
			return at;
	return 0;
}

/* `COUNT`, then `OFFSET SIZE LENGTH NAME:LINE` for each. */
bool asan_frame_find(struct target *target, const struct frame *frame,
		     uint64_t address, struct text *name, uint64_t *start)
{
	AUTO_TEXT struct text list = { 0 };
	uint64_t base = find_base(target, frame);
	uint64_t at;

	if (!base ||
	    !target_read_word(target, base + target->arch->word_size, &at) ||
	    !target_read_literal(target, at, LIST_SIZE_MAX, &list))
		return false;

	char *rest = list.data;

	for (uint64_t count = strtoull(rest, &rest, 10); count && *rest;
	     count--) {
		uint64_t offset = strtoull(rest, &rest, 10);
		uint64_t size = strtoull(rest, &rest, 10);
		uint64_t length = strtoull(rest, &rest, 10);

		if (*rest++ != ' ' || strnlen(rest, length) < length)
			return false;
		if (address - base - offset < size) {
			text_add_bytes(name, rest, strcspn(rest, ": "));
			*start = base + offset;
			break;
		}
		rest += length;
	}
	return true;
}
