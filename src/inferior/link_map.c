#include "inferior/link_map.h"

#include <limits.h>

enum {
	TAGS_MAX = 256,
	LIBRARIES_MAX = 1024,
};

/* The address of struct r_debug, or 0. */
static uint64_t find_debug(struct target *target, uint64_t dynamic)
{
	uint64_t word = target->arch->word_size;
	uint64_t tag;
	uint64_t value;

	for (uint64_t at = dynamic;
	     at < dynamic + 2 * word * TAGS_MAX &&
	     target_read_word(target, at, &tag) && tag != DT_NULL &&
	     target_read_word(target, at + word, &value);
	     at += 2 * word)
		if (tag == DT_DEBUG)
			return value;
	return 0;
}

bool link_map_each(struct target *target, link_visit *visit, struct error *err)
{
	const struct module *program = target_program(target);
	uint64_t word = target->arch->word_size;
	AUTO_TEXT struct text path = { 0 };
	uint64_t link = 0;

	if (!program || !program->image->dynamic)
		return true;
	target_read_word(
		target,
		find_debug(target, program->image->dynamic + program->bias) +
			word,
		&link);

	/* struct link_map starts with l_addr, l_name, l_ld and l_next. */
	for (size_t count = 0; link && count < LIBRARIES_MAX; count++) {
		struct link_entry entry;
		uint64_t name;

		if (!target_read_word(target, link, &entry.bias) ||
		    !target_read_word(target, link + word, &name) ||
		    !target_read_word(target, link + 2 * word,
				      &entry.dynamic) ||
		    !target_read_word(target, link + 3 * word, &link))
			break;
		text_clear(&path);
		if (!target_read_literal(target, name, PATH_MAX, &path))
			continue;
		entry.path = path.data;
		if (!visit(target, &entry, err))
			return false;
	}
	return true;
}
