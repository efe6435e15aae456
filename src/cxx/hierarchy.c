#include "cxx/hierarchy.h"

#include "base/intern_pool.h"
#include "base/interrupt.h"
#include "cxx/vtables.h"

#include <dwarf.h>

/* Damage could make a class its own base. */
enum { ANCESTORS_MAX = 1024 };

void hierarchy_init(struct hierarchy *hierarchy, struct target *target)
{
	*hierarchy = (struct hierarchy){ .target = target };
	vtables_read(hierarchy);
}

void hierarchy_fini(struct hierarchy *hierarchy)
{
	array_each (class, &hierarchy->classes) {
		array_fini(&(*class)->bases);
		array_fini(&(*class)->concrete);
		map_fini(&(*class)->evidence, NULL);
		free(*class);
	}
	array_each (vtable, &hierarchy->vtables) {
		array_fini(&(*vtable)->points);
		free(*vtable);
	}
	array_fini(&hierarchy->classes);
	array_fini(&hierarchy->vtables);
	map_fini(&hierarchy->points, NULL);
	pool_fini(&hierarchy->names);
}

bool hierarchy_check(const struct hierarchy *hierarchy, struct error *err)
{
	target_check_files(hierarchy->target);
	return interrupt_check(err) && no_memory_check(err);
}

struct cxx_class *hierarchy_class(struct hierarchy *hierarchy, const char *name,
				  struct image *image)
{
	const struct pooled *key =
		pool_intern(&hierarchy->names, name, strlen(name));

	if (key && key->number < hierarchy->classes.count)
		return hierarchy->classes.items[key->number];

	/* After a lack of memory, the number of a name may be too high. */
	bool is_next = key && key->number == hierarchy->classes.count;
	struct cxx_class *class = is_next ? malloc(sizeof(*class)) : NULL;

	/* NOLINTNEXTLINE(bugprone-sizeof-expression) */
	if (!class || !array_add(&hierarchy->classes, class)) {
		free(class);
		no_memory_note();
		return NULL;
	}
	*class = (struct cxx_class){ .name = key->bytes, .image = image };
	return class;
}

void hierarchy_add_base(struct cxx_class *class, struct cxx_class *base)
{
	/* NOLINTNEXTLINE(bugprone-sizeof-expression) */
	no_memory_unless(!base || array_add(&class->bases, base));
}

const struct class_type *hierarchy_type(struct cxx_class *class)
{
	if (!class->type_known)
		class->type = class_named(class->image, class->name);
	class->type_known = true;
	return class->type;
}

/*
 * Read the bases from DWARF, for a class without RTTI. A base that has no
 * definition here belongs to another module.
 */
static void read_bases(struct hierarchy *hierarchy, struct cxx_class *class)
{
	if (class->bases_known || !hierarchy_type(class))
		return;

	Dwarf_Die type = class->type->die;

	class->bases_known = true;
	for (Dwarf_Die die = { 0 }; die_next_child(&type, &die);) {
		AUTO_TEXT struct text name = { 0 };
		Dwarf_Die base;

		if (dwarf_tag(&die) != DW_TAG_inheritance ||
		    !die_type(&die, &base) ||
		    !class_qualified_name(&base, &name))
			continue;

		const struct class_type *found =
			class_named(class->image, text_string(&name));

		hierarchy_add_base(class,
				   hierarchy_class(hierarchy,
						   found ? found->name
							 : text_string(&name),
						   class->image));
	}
}

static bool descends(struct hierarchy *hierarchy, struct cxx_class *class,
		     const struct cxx_class *base, unsigned *steps)
{
	if (class == base)
		return true;
	read_bases(hierarchy, class);
	array_each (parent, &class->bases)
		if (++*steps < ANCESTORS_MAX &&
		    descends(hierarchy, *parent, base, steps))
			return true;
	return false;
}

bool hierarchy_descends(struct hierarchy *hierarchy, struct cxx_class *class,
			const struct cxx_class *base)
{
	return descends(hierarchy, class, base, &(unsigned){ 0 });
}

void hierarchy_find_concrete(struct hierarchy *hierarchy,
			     struct cxx_class *class)
{
	if (class->concrete_known)
		return;
	class->concrete_known = true;
	array_each (vtable, &hierarchy->vtables)
		if (!(*vtable)->abstract &&
		    hierarchy_descends(hierarchy, (*vtable)->class, class))
			/* NOLINTNEXTLINE(bugprone-sizeof-expression) */
			no_memory_unless(array_add(&class->concrete, *vtable));
}
