#include "unwind/frame_walk.h"

#include "unwind/expression.h"

/* Limits for frames that the size of the stack does not bound. */
enum {
	SIGNAL_FRAMES_MAX = 64,
	FOREIGN_FRAMES_MAX = 1 << 12, /* outside a parked coroutine's stack */
};

enum { ENTRY_CODE_MAX = 128 };

struct walk {
	struct target *target;
	const struct stack_bounds *stack;
	struct trace *trace;
	struct regs regs;
	unsigned signal_frames, foreign_frames;
};

static bool stop(struct walk *walk, enum trace_end end, uint64_t address)
{
	walk->trace->end = end;
	walk->trace->bad_address = address;
	return false;
}

/*
 * Find the value that RULE gives register REG. If the value is in memory that
 * cannot be read, set *MISSING to its address.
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

	/* Rules read the callee's registers, so apply all before any change. */
	uint64_t values[REG_PC + 1];
	uint64_t found = 0;
	uint64_t kept = arch->preserved | (site->exact ? reg_bit(column) : 0);

	for (unsigned i = 0; i < site->rule_count; i++) {
		unsigned reg = site->regs_with_rule[i];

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

/* Start-up code without CFI marks the last frame with a zero frame pointer. */
static bool is_marked_outermost(const struct walk *walk,
				const struct site *site)
{
	unsigned fp = walk->target->arch->fp;

	return !walk->stack->high && site->guessed && site->module &&
	       site->rules.cfa.reg == fp && walk->trace->frames.count > 1 &&
	       regs_has(&walk->regs, fp) && !walk->regs.value[fp];
}

/*
 * Recognise start-up code with no CFI and no such mark by its place: near the
 * program's entry point, or in a nameless function of the C library, such as
 * the one that starts a thread.
 */
static bool is_start_up_code(const struct walk *walk, const struct frame *frame)
{
	const struct site *site = frame->site;
	const struct module *module = site->module;

	if (walk->stack->high || site->has_cfi || site->exact || !module ||
	    walk->trace->frames.count < 2 || !frame[-1].site->has_cfi)
		return false;
	if (module->is_program)
		return site->pc - module->bias - module->image->header.e_entry <
			       ENTRY_CODE_MAX ||
		       site_is_in(site, "start_thread") ||
		       site_is_in(frame[-1].site, "start_thread");
	return !site->symbol.name &&
	       string_starts(path_name(module->path), "libc.so");
}

/* Whether the pc is unmapped. Generated code has no module, but is mapped. */
static bool is_unmapped(const struct walk *walk, const struct site *site)
{
	uint8_t byte;

	return !site->module && !site->exact &&
	       !target_read(walk->target, site->pc, &byte, 1);
}

static bool advance(struct walk *walk, struct frame *frame)
{
	const struct stack_bounds *stack = walk->stack;
	const struct site *site = frame->site;
	size_t depth = walk->trace->frames.count;

	if (frame->sp >= stack->base && frame->sp < stack->high)
		return stop(walk, TRACE_AT_BASE, 0);
	walk->signal_frames += site->rules.signal_frame;
	walk->foreign_frames += stack->high && !stack_holds(stack, frame->sp) &&
				!walk->trace->frames.items[0].site->exact;
	if (depth == UNWIND_FRAMES_MAX ||
	    walk->signal_frames > SIGNAL_FRAMES_MAX ||
	    walk->foreign_frames > FOREIGN_FRAMES_MAX)
		return stop(walk, TRACE_TOO_DEEP, 0);
	if (is_unmapped(walk, site))
		return stop(walk, TRACE_BAD_RETURN, site->pc);
	if (site->guessed && site->module && walk->trace->gap == SIZE_MAX) {
		walk->trace->gap = depth - 1;
		walk->trace->gap_fp = walk->regs.value[walk->target->arch->fp];
	}
	if (is_marked_outermost(walk, site) || is_start_up_code(walk, frame)) {
		walk->trace->guessed = true;
		return stop(walk, TRACE_OUTERMOST, 0);
	}

	bool stepped = step(walk, frame);

	/* As GDB does, hide the C library's start-up code. */
	if (!stack->high && site_is_in(site, "main"))
		return stop(walk, TRACE_OUTERMOST, 0);
	walk->trace->guessed |= stepped && site->guessed;
	if (!stepped || walk->regs.value[REG_PC] || site->rules.signal_frame)
		return stepped;

	/* A return address of 0 is damage, except at a thread's start. */
	bool is_end = !stack->high && site->module && !site->module->is_program;

	return stop(walk, is_end ? TRACE_OUTERMOST : TRACE_BAD_RETURN, 0);
}

bool frame_walk(struct site_cache *sites, const struct regs *regs, bool exact,
		const struct stack_bounds *stack, struct trace *trace)
{
	struct walk walk = { sites->target, stack, trace, *regs, 0, 0 };

	trace->frames.count = 0;
	trace->guessed = false;
	trace->gap = SIZE_MAX;
	do {
		struct frame frame = {
			.site = site_get(sites, walk.regs.value[REG_PC], exact),
			.sp = walk.regs.value[walk.target->arch->sp],
		};

		if (!frame.site || !array_add(&trace->frames, frame))
			return no_memory_note();
		exact = frame.site->rules.signal_frame;
	} while (advance(&walk, array_last(&trace->frames)));
	return true;
}
