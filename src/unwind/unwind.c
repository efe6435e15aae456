#include "unwind/unwind.h"

#include "unwind/expression.h"

struct walk {
	struct target *target;
	const struct stack_bounds *stack;
	struct trace *trace;
	struct regs regs;
};

static bool stop(struct walk *walk, enum trace_end end, uint64_t culprit)
{
	walk->trace->end = end;
	walk->trace->culprit = culprit;
	return false;
}

/*
 * Find the value that RULE gives register REG. Where it is in memory that is
 * absent, *MISSING is set to its address.
 */
static bool apply(struct walk *walk, const struct cfi_rule *rule, unsigned reg,
		  const uint64_t *cfa, uint64_t *value, uint64_t *missing)
{
	struct target *target = walk->target;

	switch (rule->kind) {
	case CFI_SAME:
		*value = walk->regs.value[reg];
		return regs_has(&walk->regs, reg);
	case CFI_IS_REGISTER:
		if (!regs_has(&walk->regs, rule->reg))
			return false;
		*value = walk->regs.value[rule->reg] + rule->offset;
		break;
	case CFI_AT_OFFSET:
	case CFI_IS_OFFSET:
		if (!cfa)
			return false;
		*value = *cfa + rule->offset;
		break;
	case CFI_AT_EXPRESSION:
	case CFI_IS_EXPRESSION:
		if (!expression_evaluate(target, rule, &walk->regs, cfa, value))
			return false;
		break;
	default:
		return false;
	}
	*value = target_wrap(target, *value);
	if (rule->kind != CFI_AT_OFFSET && rule->kind != CFI_AT_EXPRESSION)
		return true;
	if (target_read_word(target, *value, value))
		return true;
	*missing = *value;
	return false;
}

/* A caller's frame lies above its callee's, on the same stack. */
static bool is_plausible(const struct walk *walk, const struct frame *frame,
			 uint64_t cfa)
{
	if (frame->site->rules.signal_frame)
		return true;
	if (cfa < frame->sp || (cfa == frame->sp && !frame->site->exact))
		return false;
	return !stack_holds(walk->stack, frame->sp) ||
	       stack_holds(walk->stack, cfa);
}

/* Turn the walk's registers from FRAME's into its caller's. */
static bool step(struct walk *walk, struct frame *frame)
{
	const struct arch *arch = walk->target->arch;
	const struct site *site = frame->site;
	const struct cfi_row *rules = &site->rules;
	unsigned column = rules->return_column;
	uint64_t missing = 0;
	uint64_t cfa;

	if (rules->regs[column].kind == CFI_UNDEFINED)
		return stop(walk, TRACE_OUTERMOST, 0);
	if (!apply(walk, &rules->cfa, 0, NULL, &cfa, &missing))
		return stop(walk, TRACE_NO_RULE, site->pc);
	if (!is_plausible(walk, frame, cfa))
		return site->guessed ? stop(walk, TRACE_NO_RULE, site->pc)
				     : stop(walk, TRACE_BAD_SP, cfa);
	frame->cfa = cfa;

	/* Rules read the callee's registers, so none may change until the end.
	 */
	uint64_t values[REGS_GENERAL];
	uint64_t found = 0;
	uint64_t kept = arch->preserved | (site->exact ? reg_bit(column) : 0);

	for (unsigned i = 0; i < site->ruled_count; i++) {
		unsigned reg = site->ruled[i];

		kept &= ~reg_bit(reg);
		if (apply(walk, &rules->regs[reg], reg, &cfa, &values[reg],
			  &missing))
			found |= reg_bit(reg);
	}
	walk->regs.known &= kept;
	regs_set(&walk->regs, arch->sp, cfa);
	for (; found; found &= found - 1) {
		unsigned reg = __builtin_ctzll(found);

		regs_set(&walk->regs, reg, values[reg]);
	}

	if (!regs_has(&walk->regs, column))
		return missing ? stop(walk, TRACE_UNREADABLE, missing)
			       : stop(walk, TRACE_NO_RULE, site->pc);
	regs_set(&walk->regs, REG_PC, walk->regs.value[column]);
	return true;
}

static bool goes_on(struct walk *walk, struct frame *frame)
{
	const struct stack_bounds *stack = walk->stack;
	const struct site *site = frame->site;

	if (frame->sp >= stack->base && frame->sp < stack->high)
		return stop(walk, TRACE_AT_BASE, 0);
	if (walk->trace->frames.count == UNWIND_FRAMES_MAX)
		return stop(walk, TRACE_TOO_DEEP, 0);
	if (!site->module && !site->exact && !site->pc)
		return stop(walk, TRACE_BAD_RETURN, 0);

	bool stepped = step(walk, frame);

	/* As GDB does, hide the C library's start-up code. */
	if (!stack->high && site_is_in(site, "main"))
		return stop(walk, TRACE_OUTERMOST, 0);
	walk->trace->guessed |= stepped && site->guessed;
	return stepped;
}

/*
 * A return address outside every module is generated code if the trace went
 * on to a proper end. Otherwise it is junk, and so is all that follows it.
 */
static void drop_junk(struct walk *walk)
{
	struct trace *trace = walk->trace;

	if (trace->end == TRACE_OUTERMOST ||
	    (trace->end == TRACE_AT_BASE &&
	     array_last(&trace->frames)->site->module))
		return;
	array_each (frame, &trace->frames)
		if (!frame->site->module && !frame->site->exact) {
			stop(walk, TRACE_BAD_RETURN, frame->site->pc);
			trace->frames.count = frame - trace->frames.items;
			return;
		}
}

bool unwind(struct site_cache *sites, const struct regs *regs, bool exact,
	    const struct stack_bounds *stack, struct trace *trace)
{
	struct walk walk = { sites->target, stack, trace, *regs };

	trace->frames.count = 0;
	trace->guessed = false;
	do {
		struct frame frame = {
			.site = site_get(sites, walk.regs.value[REG_PC], exact),
			.sp = walk.regs.value[walk.target->arch->sp],
		};

		if (!frame.site || !array_add(&trace->frames, frame))
			return false;
		exact = frame.site->rules.signal_frame;
	} while (goes_on(&walk, array_last(&trace->frames)));
	drop_junk(&walk);
	return true;
}

void trace_fini(struct trace *trace)
{
	array_fini(&trace->frames);
}
