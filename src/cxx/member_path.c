#include "cxx/member_path.h"

#include "debuginfo/types.h"

#include <dwarf.h>

/* Damaged DWARF could make a class its own base. */
enum { BASES_MAX = 64 };

/* DIE's type. If its unit only declares that class, find the definition. */
static bool type_of(const struct module *module, Dwarf_Die *die, Dwarf_Die *out)
{
	if (!die_type(die, out))
		return false;
	if (dwarf_hasattr(out, DW_AT_declaration) && dwarf_diename(out))
		type_find_class(module, dwarf_diename(out), out);
	return true;
}

static bool derives(const struct module *module, Dwarf_Die *class,
		    const char *name, int *bases_left)
{
	Dwarf_Die base;

	if (string_is(dwarf_diename(class), name))
		return true;
	for (Dwarf_Die die = { 0 }; die_next_child(class, &die);)
		if (dwarf_tag(&die) == DW_TAG_inheritance &&
		    (*bases_left)-- > 0 && type_of(module, &die, &base) &&
		    derives(module, &base, name, bases_left))
			return true;
	return false;
}

bool member_class_is(const struct module *module, Dwarf_Die *class,
		     const char *name)
{
	return derives(module, class, name, &(int){ BASES_MAX });
}

static bool add_step(struct member_path *path, struct member_step step)
{
	if (path->count == MEMBER_STEPS_MAX)
		return false;
	path->steps[path->count++] = step;
	return true;
}

/* The location of a virtual base is `dup; deref; N; minus; deref; plus`. */
static bool add_location(struct member_path *path, Dwarf_Die *die)
{
	struct member_step step = { STEP_ADD, 0 };
	Dwarf_Attribute location;
	Dwarf_Op *ops;
	size_t count;

	if (!dwarf_attr(die, DW_AT_data_member_location, &location))
		return false;
	if (dwarf_formudata(&location, &step.offset) == 0)
		return add_step(path, step);
	if (dwarf_getlocation(&location, &ops, &count) != 0 || count != 6 ||
	    ops[3].atom != DW_OP_minus)
		return false;
	step.kind = STEP_VIRTUAL_BASE;
	step.offset = ops[2].atom >= DW_OP_lit0 && ops[2].atom <= DW_OP_lit31
			      ? (uint64_t)ops[2].atom - DW_OP_lit0
			      : ops[2].number;
	return add_step(path, step);
}

struct member_path member_path_to_base(Dwarf_Die *inheritance)
{
	struct member_path path = { 0 };

	path.found = add_location(&path, inheritance);
	return path;
}

static bool is_called(Dwarf_Die *member, const char *name, size_t size)
{
	const char *own = dwarf_diename(member) ?: "";

	own += *own == '_';
	return strncmp(own, name, size) == 0 &&
	       (!own[size] || string_is(own + size, "_"));
}

/* A class's own members hide those of its bases, so look at them first. */
static bool add_member(const struct module *module, struct member_path *path,
		       Dwarf_Die class, const char *name, int *bases_left)
{
	size_t before = path->count;
	Dwarf_Die base;

	for (Dwarf_Die die = { 0 }; die_next_child(&class, &die);)
		if (dwarf_tag(&die) == DW_TAG_member &&
		    is_called(&die, name, strcspn(name, ".")))
			return add_location(path, &die) &&
			       type_of(module, &die, &path->type);
	for (Dwarf_Die die = { 0 }; die_next_child(&class, &die);) {
		path->count = before;
		if (dwarf_tag(&die) == DW_TAG_inheritance &&
		    (*bases_left)-- > 0 && type_of(module, &die, &base) &&
		    add_location(path, &die) &&
		    add_member(module, path, base, name, bases_left))
			return true;
	}
	return false;
}

struct member_path member_path_find(const struct module *module,
				    Dwarf_Die *class, const char *names)
{
	struct member_path path = { .type = *class };

	for (;; names++) {
		if (!add_member(module, &path, path.type, names,
				&(int){ BASES_MAX }))
			return path;
		names += strcspn(names, ".");
		if (!*names)
			break;

		Dwarf_Die pointer = path.type;

		if (dwarf_tag(&pointer) == DW_TAG_pointer_type &&
		    (!add_step(&path, (struct member_step){ STEP_FOLLOW, 0 }) ||
		     !type_of(module, &pointer, &path.type)))
			return path;
	}
	path.found = true;
	return path;
}

uint64_t member_path_follow(struct target *target,
			    const struct member_path *path, uint64_t object)
{
	for (size_t i = 0; path->found && object && i < path->count; i++) {
		const struct member_step *step = &path->steps[i];
		uint64_t word;

		if (step->kind == STEP_ADD)
			object += step->offset;
		else if (!target_read_word(target, object, &word))
			return 0;
		else if (step->kind == STEP_FOLLOW)
			object = word;
		else if (target_read_constant(target, word - step->offset,
					      &word))
			object = target_wrap(target, object + word);
		else
			object = 0;
	}
	return path->found ? object : 0;
}
