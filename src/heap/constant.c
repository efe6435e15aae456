#include "heap/constant.h"

bool constant_word(struct target *target, uint64_t address, uint64_t *out)
{
	uint8_t bytes[8];

	if (target_read_word(target, address, out))
		return true;
	if (!target_read_code(target, address, bytes, target->arch->word_size))
		return false;
	*out = target_word(target, bytes);
	return true;
}

bool constant_string(struct target *target, uint64_t address, size_t limit,
		     struct text *out)
{
	char letter;

	for (size_t i = 0;
	     i < limit && target_read_code(target, address + i, &letter, 1);
	     i++) {
		if (!letter)
			return i && !out->failed;
		text_add_bytes(out, &letter, 1);
	}
	return false;
}
