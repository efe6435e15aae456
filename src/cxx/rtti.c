#include "cxx/rtti.h"

enum { MANGLED_MAX = 4096 };

bool rtti_read_name(struct target *target, uint64_t info, struct text *out)
{
	uint64_t at;
	char first;

	/* GCC marks a class that is local to its file with a star. */
	return target_read_constant(target, info + target->arch->word_size,
				    &at) &&
	       target_read_code(target, at, &first, 1) &&
	       target_read_literal(target, at + (first == '*'), MANGLED_MAX,
				   out);
}

bool rtti_find_bases(struct target *target, uint64_t info, uint64_t *first,
		     uint64_t *count)
{
	uint64_t word = target->arch->word_size;
	AUTO_TEXT struct text kind = { 0 };
	uint8_t bytes[4];
	uint64_t own;

	/* The type_info's own class says what follows its name. */
	if (!target_read_constant(target, info, &own) ||
	    !target_read_constant(target, own - word, &own) ||
	    !rtti_read_name(target, own, &kind))
		return false;
	*first = info + 2 * word;
	*count = strstr(kind.data, "__si_class") != NULL;
	if (*count || !strstr(kind.data, "__vmi_class"))
		return true;

	/* With several or virtual bases, flags and a count come first. */
	if (!target_read_code(target, *first + 4, bytes, sizeof(bytes)))
		return false;
	*count = bytes_load(bytes, sizeof(bytes), target->big_endian);
	*first += 8;
	return true;
}
