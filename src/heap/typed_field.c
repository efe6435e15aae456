#include "heap/typed_field.h"

#include "cxx/member_path.h"

#include <dwarf.h>

/* Damaged DWARF could make a class its own base. */
enum { BASES_MAX = 64 };

struct query {
	struct target *target;
	struct image *image;
	uint64_t address;
	struct text *path;
	int bases_left;
};

static bool define_base(struct image *image, Dwarf_Die *inheritance,
			Dwarf_Die *out)
{
	if (!die_type(inheritance, out))
		return false;
	if (!dwarf_hasattr(out, DW_AT_declaration))
		return true;

	const struct class_type *found = class_defining(image, out);

	if (found)
		*out = found->die;
	return found != NULL;
}

/* Only the object's vtable says where a virtual base is. */
static struct member find(struct query *query, Dwarf_Die *type, uint64_t start)
{
	struct member member = { 0 };
	Dwarf_Die base;

	if (query->address >= start)
		member = member_at(query->image, type, query->address - start,
				   query->path);
	for (Dwarf_Die die = { 0 }; !member.kind && !member.starts_object &&
				    !member.in_union &&
				    !(query->path && query->path->length) &&
				    die_next_child(type, &die);) {
		if (dwarf_tag(&die) != DW_TAG_inheritance ||
		    query->bases_left-- <= 0 ||
		    !define_base(query->image, &die, &base))
			continue;

		struct member_path to_base = member_path_to_base(&die);
		uint64_t at =
			member_path_follow(query->target, &to_base, start);

		if (at)
			member = find(query, &base, at);
	}
	return member;
}

struct member field_of_object(struct address_map *map, struct cxx_class *class,
			      uint64_t object, uint64_t address,
			      struct text *path)
{
	struct query query = { map->target, class->image, address, path,
			       BASES_MAX };

	if (!hierarchy_type(class))
		return (struct member){ 0 };

	Dwarf_Die type = class->type->die;

	return find(&query, &type, object);
}

struct member field_of_global(const struct place *place, uint64_t address,
			      struct text *path)
{
	struct image *image = module_debug_image(place->module);
	uint64_t start = place->chunk.start;
	Dwarf_Die type;

	if (!place->symbol ||
	    !global_type(image, start - place->module->bias, &type))
		return (struct member){ 0 };
	return member_at(image, &type, address - start, path);
}
