#include "cxx/dynamic_type.h"

#include "cxx/rtti.h"
#include "debuginfo/demangle.h"

enum { OBJECT_SIZE_MAX = 1 << 24 };

static void type_free(void *type)
{
	free(((struct dynamic_type *)type)->name);
	free(type);
}

void dynamic_types_fini(struct dynamic_types *types)
{
	map_fini(&types->by_vtable, type_free);
}

static bool name_by_info(struct target *target, uint64_t info, struct text *out)
{
	AUTO_TEXT struct text mangled = { 0 };
	uint64_t kind;

	return target_read_constant(target, info, &kind) &&
	       target_module_at(target, kind) &&
	       rtti_read_name(target, info, &mangled) &&
	       demangle_type(mangled.data, out);
}

/* For code built with -fno-rtti. HEAD is two words before the functions. */
static bool name_by_symbol(struct target *target, uint64_t head,
			   struct text *out)
{
	struct symbol symbol;

	if (!module_variable_at(target_module_at(target, head), head,
				&symbol) ||
	    !demangle_is_vtable(symbol.name))
		return false;
	demangle_vtable(symbol.name, out);
	return true;
}

/* Two words precede a vtable's functions: offset-to-top, and type_info or 0. */
static void read_type(struct target *target, uint64_t vtable,
		      struct dynamic_type *out)
{
	unsigned word = target->arch->word_size;
	uint64_t head = vtable - 2UL * word;
	struct text name = { 0 };
	uint64_t to_top;
	uint64_t info;

	if (!target_read_constant(target, head, &to_top) ||
	    !target_read_constant(target, head + word, &info))
		return;
	out->to_top = bytes_sign_extend(to_top, word);
	if (out->to_top > 0 || out->to_top < -OBJECT_SIZE_MAX)
		return;

	bool named = info ? name_by_info(target, info, &name)
			  : name_by_symbol(target, head, &name);

	if (!named || name.failed)
		text_fini(&name);
	out->name = name.data;
}

const struct dynamic_type *dynamic_type_at(struct dynamic_types *types,
					   uint64_t address)
{
	struct target *target = types->target;
	uint64_t vtable;

	if (address % target->arch->word_size || address < TARGET_BLOCK_SIZE ||
	    !target_read_word(target, address, &vtable) ||
	    !target_module_at(target, vtable))
		return NULL;

	struct dynamic_type *type = map_get(&types->by_vtable, vtable);

	if (!type &&
	    (type = map_put_new(&types->by_vtable, vtable, sizeof(*type)))) {
		read_type(target, vtable, type);
		target_check_files(target);
	}
	return type && type->name ? type : NULL;
}
