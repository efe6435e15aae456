#include "debuginfo/locals.h"

#include <dwarf.h>

enum { NESTING_MAX = 128 };

struct finder {
	const struct local_query *query;
	struct image *image;
	uint64_t pc;   /* without the load bias */
	uint64_t base; /* the frame base, or 0 */
	struct text *path;
	struct member *member;
	enum local_answer answer;
};

/* Read DIE's location NAME at the pc. Return its count of operations. */
static size_t read_location(const struct finder *finder, Dwarf_Die *die,
			    unsigned name, Dwarf_Op **ops)
{
	Dwarf_Attribute attribute;
	size_t count;

	return dwarf_getlocation_addr(dwarf_attr(die, name, &attribute),
				      finder->pc, ops, &count, 1) == 1
		       ? count
		       : 0;
}

/* The address that OP gives, or 0. */
static uint64_t evaluate(const struct finder *finder, const Dwarf_Op *op)
{
	const struct regs *regs = &finder->query->regs;
	unsigned reg = op->atom - DW_OP_breg0;

	if (op->atom == DW_OP_call_frame_cfa)
		return finder->query->cfa;
	if (op->atom == DW_OP_fbreg && finder->base)
		return finder->base + op->number;
	if (reg < REGS_GENERAL && regs_has(regs, reg))
		return regs->value[reg] + op->number;
	return 0;
}

static void consider(struct finder *finder, Dwarf_Die *variable)
{
	const struct local_query *query = finder->query;
	const char *name = dwarf_diename(variable);
	Dwarf_Op *ops;
	size_t count = read_location(finder, variable, DW_AT_location, &ops);
	Dwarf_Die type;

	if (!die_type(variable, &type) ||
	    dwarf_hasattr(variable, DW_AT_declaration) ||
	    (count && (ops->atom == DW_OP_addr || ops->atom == DW_OP_addrx)))
		return;

	uint64_t size = member_type_size(finder->image, &type);
	uint64_t start = count == 1 ? evaluate(finder, ops) : 0;
	if (name && string_is(query->listed, name))
		start = query->listed_start;

	uint64_t offset = query->address - start;

	if (query->reg != REG_NONE) {
		if (count != 1 || ops->atom != DW_OP_reg0 + query->reg)
			return;
		offset = 0;
	} else if (!start || offset >= (size ? size : 1)) {
		if (!query->has_list && (!start || !size) &&
		    finder->answer == LOCAL_NONE &&
		    (class_is_aggregate(&type) ||
		     dwarf_tag(&type) == DW_TAG_array_type))
			finder->answer = LOCAL_UNKNOWN;
		return;
	}

	/* Keep an object: an inlined call may see it as plain data. */
	if (finder->answer == LOCAL_OBJECT)
		return;
	text_clear(finder->path);
	text_add(finder->path, name ?: "");
	*finder->member = member_at(finder->image, &type, offset, finder->path);
	finder->answer =
		finder->member->starts_object ? LOCAL_OBJECT : LOCAL_DATA;
}

static void search(struct finder *finder, Dwarf_Die *scope, unsigned depth)
{
	for (Dwarf_Die die = { 0 }; die_next_child(scope, &die);) {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter)
			consider(finder, &die);
		else if ((tag == DW_TAG_lexical_block ||
			  tag == DW_TAG_inlined_subroutine) &&
			 depth < NESTING_MAX &&
			 dwarf_haspc(&die, finder->pc) == 1)
			search(finder, &die, depth + 1);
	}
}

enum local_answer local_at(const struct local_query *query, struct text *path,
			   struct member *out)
{
	struct finder finder = {
		.query = query,
		.image = module_debug_image(query->module),
		.pc = query->pc - query->module->bias,
		.path = path,
		.member = out,
		.answer = LOCAL_NONE,
	};
	Dwarf_Die unit;
	Dwarf_Die function;
	Dwarf_Op *ops;

	/* With -g1 there are functions, but no variables. */
	if (!unit_at(finder.image, finder.pc, &unit) ||
	    !unit_function_at(finder.image, &unit, finder.pc, &function) ||
	    !dwarf_haschildren(&function) ||
	    read_location(&finder, &function, DW_AT_frame_base, &ops) != 1)
		return LOCAL_UNKNOWN;

	Dwarf_Op base = *ops;

	if (base.atom >= DW_OP_reg0 && base.atom <= DW_OP_reg31)
		base = (Dwarf_Op){ .atom = base.atom - DW_OP_reg0 +
					   DW_OP_breg0 };
	finder.base = evaluate(&finder, &base);
	search(&finder, &function, 0);

	/* The sanitizer lists a temporary, which DWARF does not describe. */
	if (finder.answer == LOCAL_NONE && string_starts(query->listed, "<"))
		return LOCAL_UNKNOWN;
	return finder.answer;
}
