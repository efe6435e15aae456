#include "heap/frame_slot.h"

#include "coro/backtrace.h"
#include "heap/asan_frame.h"
#include "heap/malloc/glibc.h"

void slot_fini(struct slot *slot)
{
	text_fini(&slot->name);
}

/* The coroutine library and libc often lack DWARF, but have no C++ objects. */
static bool is_in_c_library(const struct target *target,
			    const struct site *site)
{
	return runtime_owns_function(site->symbol.name) ||
	       (site->module && !site->module->is_program &&
		site->module == glibc_module(target));
}

/* A sanitizer has put FRAME's variables at BASE, unless that is 0. */
static void find_variable(struct target *target, const struct frame *frame,
			  uint64_t base, uint64_t address, unsigned reg,
			  struct slot *out)
{
	struct site *site = frame->site;
	const struct cfi_rule *cfa = &site->rules.cfa;
	struct local_query query = { site->module, site->pc - !site->exact,
				     frame->cfa, .address = address,
				     .reg = reg };
	AUTO_TEXT struct text listed = { 0 };

	query.has_list = asan_frame_find(target, base, address, &listed,
					 &query.listed_start);
	query.listed = listed.data;
	out->site = site;
	if (frame->cfa && cfa->kind == CFI_IS_REGISTER && cfa->reg < REGS_COUNT)
		regs_set(&query.regs, cfa->reg, frame->cfa - cfa->offset);
	regs_set(&query.regs, target->arch->sp, frame->sp);
	if (site->module)
		out->answer = local_at(&query, &out->name, &out->member);
	if (out->answer == LOCAL_UNKNOWN && is_in_c_library(target, site))
		out->answer = LOCAL_NONE;
}

/*
 * A callee-saved register belongs to the first frame, from FRAME outward, that
 * has saved its caller's value, since a function saves only what it uses.
 */
static void follow_register(struct snapshot *snapshot,
			    const struct frame *frame, unsigned reg,
			    struct slot *out)
{
	struct target *target = snapshot->runtime.target;
	const struct trace *trace = &snapshot->trace;

	for (; frame && frame < trace->frames.items + trace->frames.count;
	     frame++)
		if (!(target->arch->preserved & reg_bit(reg)) ||
		    frame->site->rules.regs[reg].kind == CFI_AT_OFFSET) {
			find_variable(target, frame, 0, 0, reg, out);
			break;
		}
	out->answer = LOCAL_DATA;
}

static void read_coro_struct(struct snapshot *snapshot, const struct coro *coro,
			     uint64_t offset, struct slot *out)
{
	const char *name = coro_pointer_name(&snapshot->runtime, offset);
	const struct arch *arch = snapshot->runtime.target->arch;
	uint64_t index = (coro->address + offset -
			  coro_context_address(&snapshot->runtime, coro)) /
			 arch->word_size;

	out->answer = LOCAL_DATA;
	if (index < arch->context.count) {
		out->stale = !backtrace_uses_context(snapshot, coro);
		if (arch->context.regs[index] < REG_PC)
			follow_register(snapshot, snapshot->trace.frames.items,
					arch->context.regs[index], out);
	} else if (name) {
		text_add(&out->name, name);
		out->member.kind = MEMBER_POINTER;
	}
}

static void read_frame(struct snapshot *snapshot, const struct frame *frame,
		       uint64_t address, struct slot *out)
{
	struct target *target = snapshot->runtime.target;

	for (unsigned reg = 0; reg < REG_PC; reg++) {
		const struct cfi_rule *rule = &frame->site->rules.regs[reg];

		if (rule->kind == CFI_AT_OFFSET &&
		    frame->cfa + rule->offset == address) {
			follow_register(snapshot, frame + 1, reg, out);
			return;
		}
	}
	/* Arguments that are passed on the stack lie in the caller's frame. */
	if (frame > snapshot->trace.frames.items)
		find_variable(target, frame - 1,
			      asan_frame_base(target, frame - 1), address,
			      REG_NONE, out);
	if (!out->name.length) {
		out->answer = LOCAL_UNKNOWN;
		find_variable(target, frame, asan_frame_base(target, frame),
			      address, REG_NONE, out);
	}
}

/* The real frame is the first frame of that function above FAKE->real_sp. */
static void read_fake_frame(struct snapshot *snapshot,
			    const struct fake_frame *fake, uint64_t address,
			    struct slot *out)
{
	const struct frame *found = NULL;

	array_each (frame, &snapshot->trace.frames)
		if (frame->site->function == fake->function &&
		    frame->cfa > fake->real_sp) {
			found = frame;
			if (frame->sp >= fake->real_sp)
				break;
		}
	if (found)
		find_variable(snapshot->runtime.target, found, fake->base,
			      address, REG_NONE, out);
}

void slot_at(struct stack_map *map, const struct stack_region *region,
	     uint64_t address, struct slot *out)
{
	struct snapshot *snapshot = map->snapshot;
	struct fake_frame fake;

	if (region->is_tls || !no_memory_unless(stack_map_unwind(map, region)))
		return;
	if ((address < region->low || address >= region->high) &&
	    asan_frame_fake_at(snapshot->runtime.target, address, &fake)) {
		read_fake_frame(snapshot, &fake, address, out);
		return;
	}
	if (!region->of_os && address >= region->coro->address) {
		read_coro_struct(snapshot, region->coro,
				 address - region->coro->address, out);
		return;
	}
	array_each (frame, &snapshot->trace.frames)
		if (address >= frame->sp && address < frame->cfa &&
		    !frame->site->rules.signal_frame) {
			read_frame(snapshot, frame, address, out);
			return;
		}

	/* Above its own frames are those of State Threads, and padding. */
	if (snapshot->trace.end == TRACE_AT_BASE)
		out->answer = LOCAL_NONE;
}

void slot_of_register(struct stack_map *map, const struct stack_region *region,
		      unsigned reg, struct slot *out)
{
	if (no_memory_unless(stack_map_unwind(map, region)))
		follow_register(map->snapshot,
				map->snapshot->trace.frames.items, reg, out);
}
