#include "cxx/dynamic_type.h"

#include "debuginfo/demangle.h"

enum {
	MANGLED_MAX = 4096,
	OBJECT_SIZE_MAX = 1 << 24,
};

static void type_free(void *type)
{
	free(((struct dynamic_type *)type)->name);
	free(type);
}

void dynamic_types_fini(struct dynamic_types *types)
{
	map_fini(&types->by_vtable, type_free);
}

bool dynamic_type_read_name(struct target *target, uint64_t info,
			    struct text *out)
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

static bool name_by_info(struct target *target, uint64_t info, struct text *out)
{
	AUTO_TEXT struct text mangled = { 0 };
	uint64_t kind;

	return target_read_constant(target, info, &kind) &&
	       target_module_at(target, kind) &&
	       dynamic_type_read_name(target, info, &mangled) &&
	       demangle_type(mangled.data, out);
}

/* Under -fno-rtti. HEAD is where the two words before the functions start. */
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

/*
 * Before a vtable's functions: the offset to the top, and the type_info or 0.
 */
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

	if (name.failed)
		no_memory_note();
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

	if (!type) {
		type = calloc(1, sizeof(*type));
		if (!type || !map_put(&types->by_vtable, vtable, type)) {
			free(type);
			no_memory_note();
			return NULL;
		}
		read_type(target, vtable, type);
		target_check_files(target);
	}
	return type->name ? type : NULL;
}
