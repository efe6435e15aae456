#include "debuginfo/parameters.h"

#include "base/util.h"
#include "debuginfo/dies.h"

#include <dwarf.h>

enum { NESTING_MAX = 128 };

static const struct parameter lost = { .kind = PARAMETER_LOST };

static bool find_function(const struct module *module, uint64_t pc,
			  Dwarf_Die *out)
{
	struct image *image = module_debug_image(module);
	uint64_t address = pc - module->bias - 1;
	Dwarf_Die unit;

	return unit_at(image, address, &unit) &&
	       unit_function_at(image, &unit, address, out);
}

static bool find_parameter(Dwarf_Die *function, const char *name,
			   Dwarf_Die *out)
{
	for (*out = (Dwarf_Die){ 0 }; die_next_child(function, out);)
		if (dwarf_tag(out) == DW_TAG_formal_parameter &&
		    string_is(dwarf_diename(out), name))
			return true;
	return false;
}

/*
 * The attribute NAME of DIE at ADDRESS if it is one operation, or else zeros.
 */
static Dwarf_Op read_operation(Dwarf_Die *die, unsigned name, uint64_t address)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *ops;
	size_t count;

	return dwarf_getlocation_addr(dwarf_attr(die, name, &attribute),
				      address, &ops, &count, 1) == 1 &&
			       count == 1
		       ? *ops
		       : (Dwarf_Op){ 0 };
}

/*
 * The register of an operation in the series that starts at FIRST, or REG_NONE.
 */
static unsigned register_of(Dwarf_Op op, unsigned first)
{
	return op.atom - first < REGS_GENERAL ? op.atom - first : REG_NONE;
}

struct parameter parameter_find(const struct module *module, uint64_t pc,
				const char *name)
{
	uint64_t address = pc - module->bias - 1;
	Dwarf_Die function;
	Dwarf_Die die;

	if (!find_function(module, pc, &function) ||
	    !find_parameter(&function, name, &die))
		return (struct parameter){ .kind = PARAMETER_ABSENT };

	Dwarf_Op op = read_operation(&die, DW_AT_location, address);
	Dwarf_Op base = read_operation(&function, DW_AT_frame_base, address);

	if (register_of(op, DW_OP_reg0) != REG_NONE)
		return (struct parameter){ PARAMETER_IN_REGISTER,
					   register_of(op, DW_OP_reg0), 0 };
	if (register_of(op, DW_OP_breg0) != REG_NONE)
		return (struct parameter){ PARAMETER_AT_REGISTER,
					   register_of(op, DW_OP_breg0),
					   op.number };
	if (op.atom != DW_OP_fbreg)
		return lost;
	return (struct parameter){ base.atom == DW_OP_call_frame_cfa
					   ? PARAMETER_AT_CFA
					   : PARAMETER_AT_REGISTER,
				   register_of(base, DW_OP_reg0), op.number };
}

/* Find the call in SCOPE that returns to ADDRESS. DWARF 4 has GNU's form. */
static bool find_call(Dwarf_Die *scope, uint64_t address, unsigned depth,
		      Dwarf_Die *out)
{
	for (Dwarf_Die die = { 0 }; die_next_child(scope, &die);) {
		int tag = dwarf_tag(&die);
		Dwarf_Attribute attribute;
		Dwarf_Addr returns_to;

		if (tag != DW_TAG_call_site && tag != DW_TAG_GNU_call_site) {
			if (depth < NESTING_MAX &&
			    find_call(&die, address, depth + 1, out))
				return true;
		} else if (dwarf_formaddr(
				   dwarf_attr(&die,
					      tag == DW_TAG_call_site
						      ? DW_AT_call_return_pc
						      : DW_AT_low_pc,
					      &attribute),
				   &returns_to) == 0 &&
			   returns_to == address) {
			*out = die;
			return true;
		}
	}
	return false;
}

/* Whether CALL went straight to FUNCTION, and not through a tail call. */
static bool calls(Dwarf_Die *call, Dwarf_Die *function)
{
	Dwarf_Attribute attribute;
	Dwarf_Die callee;

	return dwarf_formref_die(dwarf_attr(call, DW_AT_call_origin, &attribute)
					 ?: dwarf_attr(call,
						       DW_AT_abstract_origin,
						       &attribute),
				 &callee) &&
	       string_is(dwarf_diename(&callee), dwarf_diename(function) ?: "");
}

static struct parameter value_of(Dwarf_Die *passed)
{
	Dwarf_Op op = read_operation(passed,
				     dwarf_hasattr(passed, DW_AT_call_value)
					     ? DW_AT_call_value
					     : DW_AT_GNU_call_site_value,
				     0);

	if (op.atom >= DW_OP_lit0 && op.atom <= DW_OP_lit31)
		return (struct parameter){ PARAMETER_CONSTANT, 0,
					   op.atom - DW_OP_lit0 };
	if (op.atom >= DW_OP_const1u && op.atom <= DW_OP_consts)
		return (struct parameter){ PARAMETER_CONSTANT, 0, op.number };
	if (register_of(op, DW_OP_breg0) != REG_NONE && !op.number)
		return (struct parameter){ PARAMETER_IN_REGISTER,
					   register_of(op, DW_OP_breg0), 0 };
	return lost;
}

struct parameter parameter_find_in_caller(const struct module *module,
					  uint64_t pc, const char *name,
					  uint64_t caller_pc)
{
	Dwarf_Die function;
	Dwarf_Die caller;
	Dwarf_Die parameter;
	Dwarf_Die call;
	Dwarf_Addr entry;

	if (!find_function(module, pc, &function) ||
	    !find_parameter(&function, name, &parameter) ||
	    dwarf_entrypc(&function, &entry) != 0 ||
	    !find_function(module, caller_pc, &caller) ||
	    !find_call(&caller, caller_pc - module->bias, 0, &call) ||
	    !calls(&call, &function))
		return lost;

	unsigned reg = register_of(
		read_operation(&parameter, DW_AT_location, entry), DW_OP_reg0);

	for (Dwarf_Die passed = { 0 };
	     reg != REG_NONE && die_next_child(&call, &passed);)
		if (register_of(read_operation(&passed, DW_AT_location, 0),
				DW_OP_reg0) == reg)
			return value_of(&passed);
	return lost;
}
