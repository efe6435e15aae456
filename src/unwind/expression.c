#include "unwind/expression.h"

#include <dwarf.h>

enum {
	STACK_MAX = 32,
	STEPS_MAX = 256,
};

/* Every failure is recorded in CODE.failed. */
struct machine {
	struct target *target;
	const struct regs *regs;
	const uint8_t *start;
	struct cursor code;
	uint64_t stack[STACK_MAX];
	size_t depth;
};

static uint64_t fail(struct machine *machine)
{
	machine->code.failed = true;
	return 0;
}

static void push(struct machine *machine, uint64_t value)
{
	if (machine->depth == STACK_MAX)
		fail(machine);
	else
		machine->stack[machine->depth++] =
			target_wrap(machine->target, value);
}

static uint64_t peek(struct machine *machine, size_t below)
{
	return below < machine->depth
		       ? machine->stack[machine->depth - 1 - below]
		       : fail(machine);
}

static uint64_t pop(struct machine *machine)
{
	return machine->depth ? machine->stack[--machine->depth]
			      : fail(machine);
}

static uint64_t register_plus_offset(struct machine *machine, uint64_t reg)
{
	if (reg == machine->target->arch->dwarf_pc)
		reg = REG_PC;
	if (!regs_has(machine->regs, reg))
		return fail(machine);
	return machine->regs->value[reg] + cursor_sleb(&machine->code);
}

static uint64_t load(struct machine *machine, unsigned size)
{
	uint64_t value;

	if (size < 1 || size > 8 ||
	    !target_read_uint(machine->target, pop(machine), size, &value))
		return fail(machine);
	return value;
}

static uint64_t combine(struct machine *machine, unsigned op)
{
	unsigned word = machine->target->arch->word_size;
	uint64_t b = pop(machine);
	uint64_t a = pop(machine);
	int64_t signed_a = bytes_sign_extend(a, word);
	int64_t signed_b = bytes_sign_extend(b, word);

	switch (op) {
	case DW_OP_and:
		return a & b;
	case DW_OP_or:
		return a | b;
	case DW_OP_xor:
		return a ^ b;
	case DW_OP_plus:
		return a + b;
	case DW_OP_minus:
		return a - b;
	case DW_OP_mul:
		return a * b;
	case DW_OP_shl:
		return b < 64 ? a << b : 0;
	case DW_OP_shr:
		return b < 64 ? a >> b : 0;
	case DW_OP_eq:
		return a == b;
	case DW_OP_ne:
		return a != b;
	case DW_OP_ge:
		return signed_a >= signed_b;
	case DW_OP_gt:
		return signed_a > signed_b;
	case DW_OP_le:
		return signed_a <= signed_b;
	case DW_OP_lt:
		return signed_a < signed_b;
	default:
		return fail(machine);
	}
}

/* Run an operation that leaves one new value on the stack, and return it. */
static uint64_t compute(struct machine *machine, unsigned op)
{
	struct cursor *code = &machine->code;

	switch (op) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return op - DW_OP_lit0;
	case DW_OP_breg0 ... DW_OP_breg31:
		return register_plus_offset(machine, op - DW_OP_breg0);
	case DW_OP_bregx:
		return register_plus_offset(machine, cursor_uleb(code));
	case DW_OP_const1u ... DW_OP_const8s: {
		unsigned size = 1U << ((op - DW_OP_const1u) / 2);

		return (op - DW_OP_const1u) % 2
			       ? (uint64_t)cursor_int(code, size)
			       : cursor_uint(code, size);
	}
	case DW_OP_constu:
		return cursor_uleb(code);
	case DW_OP_consts:
		return cursor_sleb(code);
	case DW_OP_dup:
		return peek(machine, 0);
	case DW_OP_over:
		return peek(machine, 1);
	case DW_OP_pick:
		return peek(machine, cursor_uint(code, 1));
	case DW_OP_deref:
		return load(machine, machine->target->arch->word_size);
	case DW_OP_deref_size:
		return load(machine, cursor_uint(code, 1));
	case DW_OP_plus_uconst:
		return pop(machine) + cursor_uleb(code);
	case DW_OP_neg:
		return -pop(machine);
	case DW_OP_not:
		return ~pop(machine);
	default:
		return combine(machine, op);
	}
}

static void branch(struct machine *machine, bool taken)
{
	struct cursor *code = &machine->code;
	int64_t to = cursor_int(code, 2);

	to += code->at - machine->start;
	if (to < 0 || to > code->end - machine->start)
		fail(machine);
	else if (taken)
		code->at = machine->start + to;
}

static void step(struct machine *machine)
{
	unsigned op = cursor_uint(&machine->code, 1);

	if (op == DW_OP_drop) {
		pop(machine);
	} else if (op == DW_OP_swap) {
		uint64_t top = pop(machine);
		uint64_t second = pop(machine);

		push(machine, top);
		push(machine, second);
	} else if (op == DW_OP_skip || op == DW_OP_bra) {
		branch(machine, op == DW_OP_skip || pop(machine) != 0);
	} else if (op != DW_OP_nop) {
		push(machine, compute(machine, op));
	}
}

bool expression_evaluate(struct target *target, const struct cfi_rule *rule,
			 const struct regs *regs, const uint64_t *cfa,
			 uint64_t *out)
{
	struct machine machine = {
		.target = target,
		.regs = regs,
		.start = rule->code,
		.code = { rule->code, rule->code + rule->offset,
			  target->big_endian, false },
	};

	if (cfa)
		push(&machine, *cfa);
	for (unsigned steps = 0; cursor_more(&machine.code); steps++) {
		if (steps == STEPS_MAX)
			return false;
		step(&machine);
	}
	*out = pop(&machine);
	return !machine.code.failed;
}
