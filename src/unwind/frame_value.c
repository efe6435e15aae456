#include "unwind/frame_value.h"

#include "debuginfo/parameters.h"

static const struct value_place unknown;

static struct value_place on_stack(const struct trace *trace, uint64_t address)
{
	return (struct value_place){ VALUE_IS_ABOVE_SP,
				     address - trace->frames.items[0].sp };
}

/*
 * A register of FRAME is where an inner frame saved it, or else still in place.
 */
static struct value_place place_of_register(const struct trace *trace,
					    const struct frame *frame,
					    unsigned reg)
{
	if (!(frame->site->target->arch->preserved & reg_bit(reg)))
		return unknown;
	while (frame > trace->frames.items) {
		const struct cfi_rule *rule = &(--frame)->site->rules.regs[reg];

		if (rule->kind == CFI_AT_OFFSET)
			return on_stack(trace, frame->cfa + rule->offset);
		if (rule->kind != CFI_UNSPECIFIED && rule->kind != CFI_SAME)
			return unknown;
	}
	return (struct value_place){ VALUE_IS_IN_REGISTER, reg };
}

static struct value_place place_of(const struct trace *trace,
				   const struct frame *frame,
				   struct parameter found)
{
	const struct cfi_rule *cfa = &frame->site->rules.cfa;

	if (found.kind == PARAMETER_CONSTANT)
		return (struct value_place){ VALUE_IS_CONSTANT, found.number };
	if (found.kind == PARAMETER_IN_REGISTER)
		return place_of_register(trace, frame, found.reg);
	if (found.kind == PARAMETER_AT_CFA && frame->cfa)
		return on_stack(trace, frame->cfa + found.number);
	if (found.kind == PARAMETER_AT_REGISTER && frame->cfa &&
	    cfa->kind == CFI_IS_REGISTER && cfa->reg == found.reg)
		return on_stack(trace, frame->cfa - cfa->offset + found.number);
	return unknown;
}

struct value_place frame_value_find(const struct trace *trace,
				    const struct frame *frame, const char *name)
{
	const struct site *site = frame->site;

	if (!site->module)
		return unknown;
	image_lock();

	struct parameter found = parameter_find(site->module, site->pc, name);
	struct value_place place = place_of(trace, frame, found);

	if (!place.kind && found.kind != PARAMETER_ABSENT &&
	    frame != array_last(&trace->frames) &&
	    frame[1].site->module == site->module)
		place = place_of(trace, frame + 1,
				 parameter_find_in_caller(site->module,
							  site->pc, name,
							  frame[1].site->pc));
	image_unlock();
	return place;
}

uint64_t frame_value_read(struct target *target, struct value_place place,
			  const struct regs *regs, unsigned size)
{
	uint64_t value = place.kind == VALUE_IS_CONSTANT ? place.number : 0;

	if (place.kind == VALUE_IS_ABOVE_SP)
		target_read_uint(target,
				 regs->value[target->arch->sp] + place.number,
				 size, &value);
	else if (place.kind == VALUE_IS_IN_REGISTER)
		value = regs->value[place.number];
	return size == 4 ? (uint32_t)value : value;
}
