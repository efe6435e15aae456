/*
 * The timeout with which a coroutine began its wait. State Threads records only
 * when it is due, so this reads the parameter of the function that waits.
 */
#include "coro/functions.h"
#include "coro/wait_age.h"
#include "debuginfo/parameters.h"

static const struct timeout_parameter {
	const char *name;
	unsigned size;
	uint64_t unit_us;
} parameters[] = { { "timeout", 8, 1 },
		   { "usecs", 8, 1 },
		   { "secs", 4, 1000000 } };

/* Where the timeout is. That is the same for all coroutines with one stack. */
struct timeout_place {
	enum {
		PLACE_UNKNOWN,
		PLACE_CONSTANT,
		PLACE_ABOVE_SP,
		PLACE_IN_CONTEXT
	} kind;
	uint64_t number; /* the value, an offset, or a register */
	struct timeout_parameter parameter;
};

static struct timeout_place on_stack(const struct trace *trace,
				     uint64_t address)
{
	return (struct timeout_place){ .kind = PLACE_ABOVE_SP,
				       .number = address -
						 trace->frames.items[0].sp };
}

/* A register of FRAME is where an inner frame saved it, or else in the context.
 */
static struct timeout_place place_of_register(const struct trace *trace,
					      const struct frame *frame,
					      unsigned reg)
{
	if (!(frame->site->target->arch->preserved & reg_bit(reg)))
		return (struct timeout_place){ 0 };
	while (frame > trace->frames.items) {
		const struct cfi_rule *rule = &(--frame)->site->rules.regs[reg];

		if (rule->kind == CFI_AT_OFFSET)
			return on_stack(trace, frame->cfa + rule->offset);
		if (rule->kind != CFI_UNSPECIFIED && rule->kind != CFI_SAME)
			return (struct timeout_place){ 0 };
	}
	return (struct timeout_place){ .kind = PLACE_IN_CONTEXT,
				       .number = reg };
}

static struct timeout_place place_of(const struct trace *trace,
				     const struct frame *frame,
				     struct parameter found)
{
	const struct cfi_rule *cfa = &frame->site->rules.cfa;

	if (found.kind == PARAMETER_CONSTANT)
		return (struct timeout_place){ .kind = PLACE_CONSTANT,
					       .number = found.number };
	if (found.kind == PARAMETER_IN_REGISTER)
		return place_of_register(trace, frame, found.reg);
	if (found.kind == PARAMETER_AT_CFA)
		return on_stack(trace, frame->cfa + found.number);
	if (found.kind == PARAMETER_AT_REGISTER &&
	    cfa->kind == CFI_IS_REGISTER && cfa->reg == found.reg)
		return on_stack(trace, frame->cfa - cfa->offset + found.number);
	return (struct timeout_place){ 0 };
}

static struct timeout_place find_in_frame(const struct trace *trace,
					  const struct frame *frame,
					  const char *name)
{
	const struct site *site = frame->site;
	struct parameter found = parameter_find(site->module, site->pc, name);
	struct timeout_place place = place_of(trace, frame, found);

	if (place.kind || found.kind == PARAMETER_ABSENT ||
	    frame == array_last(&trace->frames) ||
	    frame[1].site->module != site->module)
		return place;
	return place_of(trace, frame + 1,
			parameter_find_in_caller(site->module, site->pc, name,
						 frame[1].site->pc));
}

/* Each function of State Threads passes its timeout on unchanged. */
static struct timeout_place find_place(const struct trace *trace)
{
	array_each (frame, &trace->frames) {
		if (!runtime_owns_function(frame->site->symbol.name))
			break;
		for (size_t i = 0; frame->cfa && i < COUNT_OF(parameters);
		     i++) {
			struct timeout_place place =
				find_in_frame(trace, frame, parameters[i].name);

			place.parameter = parameters[i];
			if (place.kind)
				return place;
		}
	}
	return (struct timeout_place){ 0 };
}

uint64_t coro_read_timeout(struct snapshot *snapshot, const struct coro *coro)
{
	struct map *places = &snapshot->cache->timeout_places;
	struct timeout_place *place = map_get(places, coro->stack->number);
	struct regs saved;
	uint64_t value = 0;

	if (!place) {
		if (!(place = map_put_new(places, coro->stack->number,
					  sizeof(*place))))
			return 0;
		image_lock();
		*place = find_place(&snapshot->trace);
		image_unlock();
	}
	if (place->kind == PLACE_CONSTANT)
		value = place->number;
	else if (place->kind == PLACE_ABOVE_SP)
		target_read_uint(snapshot->runtime.target,
				 coro->sp + place->number,
				 place->parameter.size, &value);
	else if (place->kind == PLACE_IN_CONTEXT &&
		 coro_read_context(&snapshot->runtime, coro, &saved))
		value = saved.value[place->number];
	return (place->parameter.size == 4 ? (uint32_t)value : value) *
	       place->parameter.unit_us;
}
