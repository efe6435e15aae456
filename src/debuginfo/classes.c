#include "debuginfo/classes.h"

#include "base/intern_pool.h"
#include "base/interrupt.h"
#include "debuginfo/demangle.h"
#include "debuginfo/image.h"

#include <dwarf.h>

enum { NESTING_MAX = 32 };

void class_index_fini(struct class_index *index)
{
	map_fini(&index->declared, NULL);
	map_fini(&index->aliases, NULL);
	map_fini(&index->types, free);
	pool_fini(&index->names);
}

bool class_is_aggregate(Dwarf_Die *die)
{
	int tag = dwarf_tag(die);

	return tag == DW_TAG_class_type || tag == DW_TAG_structure_type ||
	       tag == DW_TAG_union_type;
}

bool class_is_dynamic(Dwarf_Die *die)
{
	return dwarf_hasattr(die, DW_AT_containing_type);
}

/* If DIE is a namespace or a named class, add it to the qualified NAME. */
static bool qualify(Dwarf_Die *die, struct text *name)
{
	bool is_namespace = dwarf_tag(die) == DW_TAG_namespace;

	if (!is_namespace && !class_is_aggregate(die))
		return false;

	const char *own = dwarf_diename(die);

	if (!own && !is_namespace)
		return false;
	if (name->length)
		text_add(name, "::");
	text_add(name, own ?: "(anonymous namespace)");
	return true;
}

/*
 * Spell TYPE as the demangler does, by demangling one of its methods. GCC's
 * DWARF has `long int` where the demangler has `long`.
 */
static bool spell_as_demangler(Dwarf_Die *type, struct text *out)
{
	for (Dwarf_Die die = { 0 }; die_next_child(type, &die);) {
		const char *own = dwarf_diename(&die);

		if (!own || strpbrk(own, " :<"))
			continue;

		const char *linkage = die_string(&die, DW_AT_linkage_name);
		char *colon = demangle_symbol(linkage, out)
				      ? strrchr(text_string(out), ':')
				      : NULL;

		if (colon && colon > out->data) {
			colon[-1] = '\0';
			return true;
		}
		text_clear(out);
	}
	return false;
}

static struct class_type *find(struct class_index *index, const char *name,
			       const struct pooled **key)
{
	*key = pool_intern(&index->names, name, strlen(name));
	if (!*key)
		return NULL;

	struct class_type *type = map_get(&index->types, (*key)->number);

	return type ?: map_get(&index->aliases, (*key)->number);
}

static bool add(struct class_index *index, Dwarf_Die *die, const char *name)
{
	const struct pooled *key;
	struct class_type *type = find(index, name, &key);
	int size = dwarf_bytesize(die);

	if (type && type->size != (uint64_t)size)
		type->size = 0;
	if (type || !key)
		return key != NULL;
	type = map_put_new(&index->types, key->number, sizeof(*type));
	if (!type)
		return false;
	*type = (struct class_type){ key->bytes, *die, size > 0 ? size : 0 };

	AUTO_TEXT struct text demangled = { 0 };
	bool has_alias = class_is_dynamic(die) && strchr(name, '<') &&
			 spell_as_demangler(die, &demangled);

	if (!has_alias || demangled.failed ||
	    find(index, demangled.data, &key) || !key)
		return key && !demangled.failed;
	type->name = key->bytes;
	return no_memory_unless(map_put(&index->aliases, key->number, type));
}

static bool add_scope(struct class_index *index, Dwarf_Die *scope,
		      struct text *name, unsigned depth)
{
	size_t length = name->length;

	for (Dwarf_Die die = { 0 }; die_next_child(scope, &die);) {
		if (!qualify(&die, name))
			continue;
		if (name->failed ||
		    (class_is_aggregate(&die) &&
		     !dwarf_hasattr(&die, DW_AT_declaration) &&
		     !add(index, &die, name->data)) ||
		    (depth < NESTING_MAX &&
		     !add_scope(index, &die, name, depth + 1)))
			return false;
		name->data[name->length = length] = '\0';
	}
	return true;
}

static bool is_c(Dwarf_Die *unit)
{
	int language = dwarf_srclang(unit);

	return language == DW_LANG_C || language == DW_LANG_C89 ||
	       language == DW_LANG_C99 || language == DW_LANG_C11;
}

static bool build(struct class_index *index, Dwarf *dwarf)
{
	AUTO_TEXT struct text name = { 0 };

	for (Dwarf_Die die = { 0 }; die_next_unit(dwarf, &die);) {
		Dwarf_Die contents = die_contents(&die);

		if (interrupt_pending ||
		    (!is_c(&contents) &&
		     !add_scope(index, &contents, &name, 0)))
			return false;
	}
	return true;
}

const struct class_type *class_named(struct image *image, const char *name)
{
	struct class_index *index = &image->classes;
	const struct pooled *key;
	Dwarf *dwarf = image_dwarf(image);

	if (!dwarf)
		return NULL;
	if (!index->built)
		index->built = build(index, dwarf) &&
			       build(index, dwarf_getalt(dwarf));
	if (!index->built) {
		class_index_fini(index);
		return NULL;
	}
	return find(index, name, &key);
}

/* libdw cannot give a DIE's parent, so descend from the unit by offsets. */
bool class_qualified_name(Dwarf_Die *die, struct text *name)
{
	Dwarf_Off offset = dwarf_dieoffset(die);
	Dwarf_Die scope;

	if (!dwarf_diecu(die, &scope, NULL, NULL))
		return false;
	for (unsigned depth = 0; dwarf_dieoffset(&scope) != offset; depth++) {
		Dwarf_Die inner = { 0 };

		for (Dwarf_Die child = { 0 };
		     die_next_child(&scope, &child) &&
		     dwarf_dieoffset(&child) <= offset;)
			inner = child;
		if (!inner.addr || depth > NESTING_MAX ||
		    !qualify(&inner, name))
			return false;
		scope = inner;
	}
	return true;
}

/* Finding a DIE's qualified name walks its unit, so the result is cached. */
const struct class_type *class_defining(struct image *image, Dwarf_Die *die)
{
	static struct class_type none;
	struct map *declared = &image->classes.declared;
	const struct class_type *type = map_get(declared, (uintptr_t)die->addr);
	AUTO_TEXT struct text name = { 0 };

	if (type)
		return type == &none ? NULL : type;
	if (class_qualified_name(die, &name))
		type = class_named(image, text_string(&name));

	/* Do not cache the result of a lookup that may have been cut short. */
	if (!no_memory_noted() && !interrupt_pending)
		(void)map_put(declared, (uintptr_t)die->addr,
			      (void *)(type ?: &none));
	return type;
}
