#include "gdb/detours.h"

#include "base/interrupt.h"
#include "gdb/gdb.h"
#include "gdb/jit_reader.h"
#include "gdb/markers.h"

enum { STALE_FRAMES_MAX = 4096 };

static struct detours active;

const struct detours *const gdb_detours = &active;

/*
 * GDB reads these registers in every frame, to strip the signature from a
 * return address. They have no DWARF numbers, so a JIT reader cannot supply
 * them.
 */
static const char SIGNATURE_MASKS[] =
	" pauth_dmask = pauth_cmask = pauth_dmask_high = pauth_cmask_high =";

bool gdb_detours_prepare(const struct arch *arch, struct error *err)
{
	uint64_t mask;

	active.has_masks =
		arch->signs_returns && gdb_evaluate("$pauth_cmask", &mask, err);
	if (!interrupt_check(err))
		return false;
	if (!gdb_reader_supports(arch)) {
		active.by_reader = false;
		return gdb_install_unwinder(err) ||
		       error_wrap(err, "on %s that needs a GDB with Python",
				  arch->name);
	}

	/* Without Python, the JIT reader still works for unsigned returns. */
	active.by_reader = !active.has_masks || !gdb_install_unwinder(err);
	return !active.by_reader || gdb_reader_load(err);
}

/* GDB expects the link register to hold the pc, as it does after a return. */
static void set_return(const struct target *target, struct regs *regs,
		       uint64_t pc)
{
	if (target->arch->link != REG_NONE)
		regs_set(regs, target->arch->link, pc);
	regs_set(regs, REG_PC, pc);
}

static struct regs regs_at(const struct target *target, uint64_t sp,
			   uint64_t pc)
{
	struct regs regs = { 0 };

	regs_set(&regs, target->arch->sp, sp);
	set_return(target, &regs, pc);
	return regs;
}

static struct regs marker_regs(const struct target *target,
			       enum gdb_marker marker, uint64_t sp)
{
	return regs_at(target, sp, gdb_marker_pc(target, marker));
}

/* Keep FRAME's real id. With any other, GDB would show wrong arguments. */
static void add_frame(struct detour_list *detours, const struct frame *frame,
		      struct regs caller)
{
	struct detour detour = { frame->sp, frame->site->pc,
				 frame->cfa ?: frame->sp, frame->site->function,
				 caller };

	no_memory_unless(array_add(&detours->list, detour));
}

static void add_marker(struct detour_list *detours, const struct target *target,
		       enum gdb_marker marker, uint64_t sp, struct regs caller)
{
	struct detour detour = { sp, gdb_marker_pc(target, marker), sp,
				 gdb_marker_start(target, marker), caller };

	no_memory_unless(array_add(&detours->list, detour));
}

static void add_end(struct detour_list *detours, const struct target *target,
		    const struct frame *last)
{
	add_frame(detours, last,
		  marker_regs(target, MARKER_ENTRY, last->cfa ?: last->sp));
}

/* Lead from the thread's real frame, through the bridge marker, to CALLER. */
static void add_bridge(struct detour_list *detours, const struct target *target,
		       const struct switch_plan *plan, struct regs caller)
{
	uint64_t sp = plan->saved.value[target->arch->sp];

	add_frame(detours, &plan->real_top,
		  marker_regs(target, MARKER_BRIDGE, sp));
	add_marker(detours, target, MARKER_BRIDGE, sp, caller);
}

/* Each stale frame needs a detour, because the stack has changed by then. */
static void add_stale_frames(const struct target *target,
			     const struct switch_plan *plan, struct regs saved)
{
	const struct frame *frames = plan->trace->frames.items;
	size_t count = plan->trace->frames.count;
	uint64_t sp = saved.value[target->arch->sp];

	add_bridge(&active.stale, target, plan,
		   marker_regs(target, MARKER_STALE, sp));
	add_marker(&active.stale, target, MARKER_STALE, sp, saved);
	if (count > STALE_FRAMES_MAX)
		count = STALE_FRAMES_MAX;
	for (size_t i = 1; i < count; i++)
		add_frame(&active.stale, &frames[i - 1],
			  regs_at(target, frames[i].sp, frames[i].site->pc));
	add_end(&active.stale, target, &frames[count - 1]);
}

static void add_plan(const struct target *target,
		     const struct switch_plan *plan)
{
	struct regs saved = plan->saved;

	if (plan->cut_last)
		add_end(&active.normal, target,
			array_last(&plan->trace->frames));
	if (!plan->parked)
		return;
	set_return(target, &saved, saved.value[REG_PC]);
	saved.value[REG_PC] &= ~target->non_address_bits;
	add_bridge(&active.normal, target, plan, saved);
	add_stale_frames(target, plan, saved);
}

bool gdb_detours_set(struct target *target, const struct switch_plan *plan,
		     struct error *err)
{
	const struct arch *arch = target->arch;

	active.big_endian = target->big_endian;
	active.context_at = plan->saved_at;
	active.context_size = arch->context.count * arch->word_size;
	if (!target_read(target, active.context_at, active.context,
			 active.context_size))
		return error_set(err, "its registers are missing");
	add_plan(target, plan);
	if (!no_memory_check(err))
		return false;
	active.arch = arch;
	return gdb_flush_frames(err);
}

bool gdb_detours_clear(struct error *err)
{
	active.arch = NULL;
	array_fini(&active.normal.list);
	array_fini(&active.stale.list);
	return gdb_flush_frames(err);
}

const struct detour *gdb_detours_find(uint64_t sp, uint64_t pc,
				      const uint8_t *context)
{
	bool moved = active.stale.list.count &&
		     memcmp(context, active.context, active.context_size) != 0;
	const struct detour_list *detours =
		moved ? &active.stale : &active.normal;

	/* GDB sign-extends addresses on MIPS, and may keep ARM's Thumb bit. */
	uint64_t mask = UINT64_MAX >> (64 - 8 * active.arch->word_size);

	pc &= ~(uint64_t)active.arch->has_thumb;
	array_each (detour, &detours->list)
		if (detour->sp == (sp & mask) && detour->pc == (pc & mask))
			return detour;
	return NULL;
}

const char *gdb_detours_describe(uint64_t sp, uint64_t pc)
{
	static struct text answer;
	uint8_t context[DETOUR_CONTEXT_MAX];

	if (!active.arch || active.by_reader ||
	    !gdb_read(active.context_at, context, active.context_size,
		      IGNORE_ERROR))
		return NULL;

	const struct detour *detour = gdb_detours_find(sp, pc, context);

	if (!detour)
		return NULL;
	text_fini(&answer);
	text_printf(&answer, "%" PRIu64 " %" PRIu64, detour->cfa,
		    detour->function);
	for (unsigned reg = 0; reg <= REG_PC; reg++)
		if (regs_has(&detour->caller, reg))
			text_printf(&answer, " %s %" PRIu64,
				    active.arch->names[reg],
				    detour->caller.value[reg]);
	if (active.has_masks)
		text_add(&answer, SIGNATURE_MASKS);
	return answer.failed ? NULL : answer.data;
}
