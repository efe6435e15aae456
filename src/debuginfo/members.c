#include "debuginfo/members.h"

#include <dwarf.h>

enum {
	DEPTH_MAX = 64,
	DIMENSIONS_MAX = 16,
};

/* Find TYPE's definition, which may be only in the unit of its vtable. */
static bool find_definition(struct image *image, Dwarf_Die *type)
{
	if (!dwarf_hasattr(type, DW_AT_declaration))
		return true;

	const struct class_type *found = class_defining(image, type);

	if (found)
		*type = found->die;
	return found != NULL;
}

static uint64_t length_of(Dwarf_Die *dimension)
{
	Dwarf_Word number;

	if (die_number(dimension, DW_AT_count, &number))
		return number;
	return die_number(dimension, DW_AT_upper_bound, &number) ? number + 1
								 : 0;
}

uint64_t member_type_size(struct image *image, Dwarf_Die *type)
{
	Dwarf_Die at = *type;
	uint64_t count = 1;
	Dwarf_Word size;

	for (unsigned depth = 0; dwarf_tag(&at) == DW_TAG_array_type; depth++) {
		for (Dwarf_Die die = { 0 }; die_next_child(&at, &die);)
			count *= length_of(&die);
		if (depth == DIMENSIONS_MAX || !die_type(&at, &at))
			return 0;
	}
	return find_definition(image, &at) &&
			       dwarf_aggregate_size(&at, &size) == 0
		       ? count * size
		       : 0;
}

static bool enter_element(struct image *image, Dwarf_Die *type,
			  uint64_t *offset, struct text *path)
{
	uint64_t stride = member_type_size(image, type);

	for (Dwarf_Die die = { 0 }; die_next_child(type, &die);) {
		uint64_t length = length_of(&die);

		if (!length || !(stride /= length))
			return false;
		if (path)
			text_printf(path, "[%" PRIu64 "]", *offset / stride);
		*offset %= stride;
	}
	return die_type(type, type);
}

/* MEMBER's offset. False for a virtual base, which only the vtable locates. */
static bool start_of(Dwarf_Die *member, Dwarf_Word *out)
{
	int tag = dwarf_tag(member);

	*out = 0;
	if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) ||
	    dwarf_hasattr(member, DW_AT_declaration) ||
	    dwarf_hasattr(member, DW_AT_bit_size))
		return false;
	return !dwarf_hasattr(member, DW_AT_data_member_location) ||
	       die_number(member, DW_AT_data_member_location, out);
}

/* A member may lie in a base's padding, so prefer the one that starts last. */
static bool enter_member(struct image *image, Dwarf_Die *type, uint64_t *offset,
			 struct text *path)
{
	Dwarf_Die best = { 0 };
	Dwarf_Die best_type;
	uint64_t best_start = 0;

	for (Dwarf_Die die = { 0 }; die_next_child(type, &die);) {
		Dwarf_Word start;
		Dwarf_Die inner;

		if (!start_of(&die, &start) || start > *offset ||
		    start < best_start || !die_type(&die, &inner))
			continue;

		uint64_t size = member_type_size(image, &inner);

		/* Skip an empty base, which shares a real member's offset. */
		if (size ? *offset - start >= size || (size == 1 && best.addr)
			 : *offset != start)
			continue;
		best = die;
		best_type = inner;
		best_start = start;
	}
	if (!best.addr)
		return false;

	const char *name = dwarf_diename(&best);

	if (name && path)
		text_printf(path, "%s%s", path->length ? "." : "", name);
	*type = best_type;
	*offset -= best_start;
	return true;
}

/* The type argument number INDEX of the template TYPE. */
static bool template_argument(Dwarf_Die *type, unsigned index, Dwarf_Die *out)
{
	for (Dwarf_Die die = { 0 }; die_next_child(type, &die);)
		if (dwarf_tag(&die) == DW_TAG_template_type_parameter &&
		    !index--)
			return die_type(&die, out);
	return false;
}

/* libstdc++ stores elements as bytes. Template arguments give their type. */
static void unwrap_libstdcxx(struct member *member)
{
	Dwarf_Die type = member->type;
	const char *name = dwarf_diename(&type);
	Dwarf_Die found;

	if (string_starts(name, "__aligned_buffer<") &&
	    template_argument(&type, 0, &found))
		member->type = found;
	if ((string_starts_any(name, "_Rb_tree<", "_Hashtable<") &&
	     template_argument(&type, 1, &found)) ||
	    (string_starts_any(name, "_List_base<", "_Fwd_list_base<") &&
	     template_argument(&type, 0, &found)))
		member->element = found;
}

static enum member_kind kind_of(int tag, bool in_array)
{
	if (tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type ||
	    tag == DW_TAG_rvalue_reference_type)
		return MEMBER_POINTER;
	if (tag != DW_TAG_base_type && tag != DW_TAG_enumeration_type)
		return MEMBER_UNKNOWN;
	return in_array ? MEMBER_BUFFER : MEMBER_NUMBER;
}

/* Go one level deeper into MEMBER's type. False at the innermost level. */
static bool enter(struct member *member, uint64_t *offset, struct text *path)
{
	Dwarf_Die *type = &member->type;

	unwrap_libstdcxx(member);

	int tag = dwarf_tag(type);

	if (tag == DW_TAG_array_type) {
		member->in_array = true;
		return enter_element(member->image, type, offset, path);
	}
	if (!class_is_aggregate(type)) {
		member->kind = kind_of(tag, member->in_array);
		return false;
	}
	if (!find_definition(member->image, type)) {
		member->starts_object |= !*offset;
		return false;
	}
	member->starts_object |= !*offset && class_is_dynamic(type);
	member->in_union |= tag == DW_TAG_union_type;
	member->in_array = false;
	return enter_member(member->image, type, offset, path);
}

struct member member_at(struct image *image, Dwarf_Die *type, uint64_t offset,
			struct text *path)
{
	struct member member = { .image = image, .type = *type };

	for (unsigned depth = 0;
	     depth < DEPTH_MAX && enter(&member, &offset, path);)
		depth++;
	return member;
}
