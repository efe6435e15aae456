#include "debuginfo/cfi.h"

#include <dwarf.h>

enum { REMEMBERED_MAX = 8 };

struct machine {
	const struct cfi_entry *entry;
	struct cursor code;
	uint64_t location;
	struct cfi_row row, initial;
	struct cfi_row remembered[REMEMBERED_MAX];
	size_t depth;
};

/* Only the general registers are tracked. */
static void set_rule(struct machine *machine, uint64_t reg,
		     struct cfi_rule rule)
{
	if (reg < REGS_GENERAL)
		machine->row.regs[reg] = rule;
}

static void restore_rule(struct machine *machine, uint64_t reg)
{
	if (reg < REGS_GENERAL)
		machine->row.regs[reg] = machine->initial.regs[reg];
}

static uint8_t read_register(struct machine *machine)
{
	uint64_t reg = cursor_uleb(&machine->code);

	return reg < REGS_GENERAL ? reg : REG_NONE;
}

static int64_t read_factored(struct machine *machine, bool is_signed)
{
	uint64_t value = is_signed ? (uint64_t)cursor_sleb(&machine->code)
				   : cursor_uleb(&machine->code);

	return (int64_t)(value * (uint64_t)machine->entry->data_factor);
}

static struct cfi_rule read_expression(struct machine *machine, uint8_t kind)
{
	uint64_t size = cursor_uleb(&machine->code);

	return (struct cfi_rule){
		.kind = kind,
		.offset = (int64_t)size,
		.code = cursor_take(&machine->code, size),
	};
}

static struct cfi_rule read_offset(struct machine *machine, uint8_t kind,
				   bool is_signed)
{
	return (struct cfi_rule){ .kind = kind,
				  .offset = read_factored(machine, is_signed) };
}

/* Read the rest of an instruction that gives one register a rule. */
static struct cfi_rule read_rule(struct machine *machine, unsigned op)
{
	switch (op) {
	case DW_CFA_offset_extended:
	case DW_CFA_offset_extended_sf:
		return read_offset(machine, CFI_AT_OFFSET,
				   op == DW_CFA_offset_extended_sf);
	case DW_CFA_val_offset:
	case DW_CFA_val_offset_sf:
		return read_offset(machine, CFI_IS_OFFSET,
				   op == DW_CFA_val_offset_sf);
	case DW_CFA_undefined:
		return (struct cfi_rule){ .kind = CFI_UNDEFINED };
	case DW_CFA_same_value:
		return (struct cfi_rule){ .kind = CFI_SAME };
	case DW_CFA_register:
		return (struct cfi_rule){ .kind = CFI_IS_REGISTER,
					  .reg = read_register(machine) };
	case DW_CFA_expression:
		return read_expression(machine, CFI_AT_EXPRESSION);
	case DW_CFA_val_expression:
		return read_expression(machine, CFI_IS_EXPRESSION);
	default:
		machine->code.failed = true;
		return (struct cfi_rule){ 0 };
	}
}

/* Run OP and return true if it defines the CFA. */
static bool run_cfa_op(struct machine *machine, unsigned op)
{
	struct cfi_rule *cfa = &machine->row.cfa;

	if (op == DW_CFA_def_cfa_expression) {
		*cfa = read_expression(machine, CFI_IS_EXPRESSION);
		return true;
	}

	bool both = op == DW_CFA_def_cfa || op == DW_CFA_def_cfa_sf;
	bool factored =
		op == DW_CFA_def_cfa_sf || op == DW_CFA_def_cfa_offset_sf;
	bool sets_register = both || op == DW_CFA_def_cfa_register;
	bool sets_offset = both || factored || op == DW_CFA_def_cfa_offset;

	if (!sets_register && !sets_offset)
		return false;
	if (!both && cfa->kind == CFI_IS_EXPRESSION)
		machine->code.failed = true;
	cfa->kind = CFI_IS_REGISTER;
	if (sets_register)
		cfa->reg = read_register(machine);
	if (sets_offset)
		cfa->offset = factored ? read_factored(machine, true)
				       : (int64_t)cursor_uleb(&machine->code);
	return true;
}

static void advance(struct machine *machine, uint64_t delta)
{
	machine->location += delta * machine->entry->code_factor;
}

static void run_extended_op(struct machine *machine, unsigned op)
{
	struct cursor *code = &machine->code;

	switch (op) {
	case DW_CFA_nop:
	case DW_CFA_GNU_window_save: /* negate_ra_state: we strip signatures */
		break;
	case DW_CFA_GNU_args_size:
		cursor_uleb(code);
		break;
	case DW_CFA_advance_loc1:
	case DW_CFA_advance_loc2:
	case DW_CFA_advance_loc4:
		advance(machine,
			cursor_uint(code, 1U << (op - DW_CFA_advance_loc1)));
		break;
	case DW_CFA_restore_extended:
		restore_rule(machine, cursor_uleb(code));
		break;
	case DW_CFA_remember_state:
		if (machine->depth < REMEMBERED_MAX)
			machine->remembered[machine->depth++] = machine->row;
		else
			code->failed = true;
		break;
	case DW_CFA_restore_state:
		if (machine->depth > 0)
			machine->row = machine->remembered[--machine->depth];
		else
			code->failed = true;
		break;
	default:
		if (!run_cfa_op(machine, op)) {
			uint64_t reg = cursor_uleb(code);

			set_rule(machine, reg, read_rule(machine, op));
		}
	}
}

static bool run(struct machine *machine, struct cursor code, uint64_t address)
{
	machine->code = code;
	while (cursor_more(&machine->code) && machine->location <= address) {
		unsigned op = cursor_uint(&machine->code, 1);
		unsigned operand = op & 0x3f;

		if ((op & 0xc0) == DW_CFA_advance_loc)
			advance(machine, operand);
		else if ((op & 0xc0) == DW_CFA_offset)
			set_rule(machine, operand,
				 read_offset(machine, CFI_AT_OFFSET, false));
		else if ((op & 0xc0) == DW_CFA_restore)
			restore_rule(machine, operand);
		else
			run_extended_op(machine, op);
	}
	return !machine->code.failed;
}

bool cfi_run(const struct cfi_entry *entry, uint64_t address,
	     struct cfi_row *out)
{
	struct machine machine = { .entry = entry, .location = entry->start };

	if (entry->return_column >= REGS_GENERAL ||
	    !run(&machine, entry->common, address))
		return false;
	machine.initial = machine.row;
	if (!run(&machine, entry->own, address) ||
	    machine.row.cfa.kind == CFI_UNSPECIFIED)
		return false;

	*out = machine.row;
	out->function = entry->start;
	out->return_column = entry->return_column;
	out->signal_frame = entry->signal_frame;
	return true;
}
