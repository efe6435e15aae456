#include "srs/fields.h"

#include "base/intern_pool.h"

#include <dwarf.h>
#include <stdio.h>

const char *fields_keep(const struct fields *fields, const char *text)
{
	const char *kept = pool_string(fields->strings, text);

	if (!kept)
		no_memory_note();
	return kept;
}

struct member_path fields_find(const struct fields *fields, Dwarf_Die *class,
			       const char *first, const char *rest)
{
	char names[64];

	if (!first)
		return (struct member_path){ 0 };
	snprintf(names, sizeof(names), "%s%s", first, rest);
	return member_path_find(fields->module, class, names);
}

uint64_t fields_number(const struct fields *fields,
		       const struct member_path *path, uint64_t object)
{
	uint64_t address = member_path_follow(fields->target, path, object);
	Dwarf_Die type = path->type;
	int size = address ? dwarf_bytesize(&type) : 0;
	uint64_t value = 0;

	if (size > 0 && size <= (int)sizeof(value))
		target_read_uint(fields->target, address, size, &value);
	return value;
}

/* In both of libstdc++'s ABIs, a string begins with a pointer to its text. */
const char *fields_string(const struct fields *fields,
			  const struct member_path *path, uint64_t object)
{
	uint64_t address = member_path_follow(fields->target, path, object);
	char text[FIELDS_STRING_MAX];

	if (!address || !target_read_word(fields->target, address, &address) ||
	    !target_read_string(fields->target, address, text, sizeof(text)) ||
	    !*text)
		return NULL;
	return fields_keep(fields, text);
}

/* It is a number in SRS 3. */
const char *fields_cid(const struct fields *fields,
		       const struct member_path *path, uint64_t object)
{
	Dwarf_Die type = path->type;
	char digits[24];

	if (!path->found || dwarf_tag(&type) != DW_TAG_base_type)
		return fields_string(fields, path, object);
	snprintf(digits, sizeof(digits), "%" PRIu64,
		 fields_number(fields, path, object));
	return string_is(digits, "0") ? NULL : fields_keep(fields, digits);
}
