#include "coro/backtrace.h"

#include "coro/wait_age.h"

enum {
	SWITCH_FRAMES_MAX =
		256 /* bytes, from a saved sp down into the switch */
};

/*
 * Past its first instruction, _st_md_cxt_restore has overwritten registers
 * that the frames below it need. The saved context still has them.
 */
static struct site *half_restored_site(struct snapshot *snapshot,
				       const struct os_thread *thread)
{
	struct site *site =
		snapshot_site(snapshot, thread->regs.value[REG_PC], true);

	if (site && site_is_in(site, coro_functions[FUNCTION_SWITCH]) &&
	    site->pc != site->function)
		return site;
	return NULL;
}

bool backtrace_uses_context(struct snapshot *snapshot, const struct coro *coro)
{
	const struct os_thread *thread =
		snapshot_scheduler(snapshot, coro)->thread;

	return !coro->on_cpu ||
	       (thread && half_restored_site(snapshot, thread));
}

static bool prepend(struct trace *trace, struct frame frame)
{
	if (!array_add(&trace->frames, frame))
		return false;
	memmove(trace->frames.items + 1, trace->frames.items,
		(trace->frames.count - 1) * sizeof(frame));
	trace->frames.items[0] = frame;
	return true;
}

static bool unwind_coro(struct snapshot *snapshot, const struct coro *coro,
			const struct stack_bounds *bounds)
{
	const struct os_thread *thread =
		snapshot_scheduler(snapshot, coro)->thread;
	struct trace *trace = &snapshot->trace;
	struct regs saved;

	trace->frames.count = 0;
	trace->guessed = false;
	trace->end = TRACE_NO_REGISTERS;
	if (!backtrace_uses_context(snapshot, coro))
		return !thread || !regs_has(&thread->regs, REG_PC) ||
		       unwind(&snapshot->cache->sites, &thread->regs, true,
			      bounds, trace);
	if (!coro_read_context(&snapshot->runtime, coro, &saved))
		return true;
	if (!unwind(&snapshot->cache->sites, &saved, false, bounds, trace))
		return false;

	/* Frames that start off the stack and never join it are junk. */
	if (bounds->high && !stack_holds(bounds, coro->sp) &&
	    trace->end != TRACE_AT_BASE) {
		trace->frames.count = trace->frames.count > 0;
		trace->end = TRACE_BAD_SP;
		trace->bad_address = coro->sp;
	}
	return !coro->on_cpu ||
	       prepend(trace,
		       (struct frame){
			       .site = half_restored_site(snapshot, thread),
			       .sp = coro->sp,
		       });
}

static bool ends_well(const struct coro *coro, enum trace_end end)
{
	return end ==
	       (coro->kind == CORO_MAIN ? TRACE_OUTERMOST : TRACE_AT_BASE);
}

/* The registers of the caller of a function that has not touched its stack. */
static bool leave_leaf(struct target *target, struct regs *regs)
{
	const struct arch *arch = target->arch;

	if (arch->link != REG_NONE) {
		regs->value[REG_PC] = regs->value[arch->link];
		return true;
	}
	regs->value[arch->sp] += arch->word_size;
	return target_read_word(target, regs->value[arch->sp] - arch->word_size,
				&regs->value[REG_PC]);
}

/*
 * In a stripped program, the two functions that switch have neither names nor
 * unwind rules. If the running CORO's frames fail at such code, see whether it
 * is one of them: a leaf, or one that has overwritten the registers.
 */
static bool unwind_nameless_switch(struct snapshot *snapshot,
				   const struct coro *coro,
				   const struct stack_bounds *bounds)
{
	struct trace *trace = &snapshot->trace;

	if (!coro->on_cpu || !trace->frames.count ||
	    ends_well(coro, trace->end))
		return true;

	struct frame top = trace->frames.items[0];
	struct regs starts[2] = {
		snapshot_scheduler(snapshot, coro)->thread->regs
	};

	if (top.site->symbol.name || top.site->has_cfi || !top.site->module ||
	    !leave_leaf(snapshot->runtime.target, &starts[0]) ||
	    !coro_read_context(&snapshot->runtime, coro, &starts[1]))
		return true;
	for (size_t i = 0; i < COUNT_OF(starts); i++) {
		if (i && coro->sp - top.sp > SWITCH_FRAMES_MAX)
			break;
		if (!unwind(&snapshot->cache->sites, &starts[i], false, bounds,
			    trace))
			return false;
		if (ends_well(coro, trace->end) && !trace->guessed)
			return prepend(trace, top);
	}
	return unwind_coro(snapshot, coro, bounds);
}

/*
 * The frame at the base of the stack is st_thread_create, with the creator's
 * stale registers. _st_thread_main lies between that and the start function,
 * unless it was inlined.
 */
size_t backtrace_own_depth(const struct coro *coro, const struct trace *trace)
{
	const struct frame *frames = trace->frames.items;
	size_t depth = trace->frames.count;

	if (trace->end != TRACE_AT_BASE)
		return depth;
	if (depth == 1)
		return coro->on_cpu || coro->state == CORO_ZOMBIE;
	depth--;
	if (depth == 1)
		return depth;

	const struct site *last = frames[depth - 1].site;
	bool is_trampoline =
		last->symbol.name
			? site_is_in(last, coro_functions[FUNCTION_ENTRY])
			: last->function != coro->start &&
				  frames[depth - 2].site->function ==
					  coro->start;

	return depth - is_trampoline;
}

/* The sp of a signal handler on another stack says nothing about this one. */
static uint32_t stack_used(const struct trace *trace,
			   const struct stack_bounds *bounds)
{
	array_each (frame, &trace->frames)
		if (stack_holds(bounds, frame->sp))
			return bounds->high - frame->sp;
	return 0;
}

bool backtrace_take(struct snapshot *snapshot, struct coro *coro,
		    struct error *err)
{
	struct trace *trace = &snapshot->trace;
	struct coro_stack stack;

	coro->stack_record_bad =
		!coro_read_stack(&snapshot->runtime, coro, &stack);
	if (!unwind_coro(snapshot, coro, &stack.bounds) ||
	    !unwind_nameless_switch(snapshot, coro, &stack.bounds))
		return error_no_memory(err);

	size_t depth = backtrace_own_depth(coro, trace);

	/* With LTO, even st_thread_exit may be inlined into the creator. */
	if (trace->end == TRACE_AT_BASE && depth == trace->frames.count &&
	    site_places(trace->frames.items[0].site))
		source_places_cut(&trace->frames.items[0].site->places,
				  coro_functions[FUNCTION_ENTRY]);
	coro->unstarted = trace->end == TRACE_AT_BASE && depth == 0;
	coro->trace_end = trace->end;
	coro->trace_bad_address = trace->bad_address;
	coro->guessed = trace->guessed;
	coro->stack_size = stack.size;
	coro->stack_used = stack_used(trace, &stack.bounds);
	coro->caller =
		trace->frames.count > 1 ? trace->frames.items[1].site : NULL;
	trace->frames.count = depth;
	coro->stack = stack_intern(&snapshot->cache->stacks, trace);
	if (!coro->stack)
		return error_no_memory(err);
	if ((snapshot->detail & SNAPSHOT_WAITS) && coro->has_timeout &&
	    !coro->on_cpu)
		coro->timeout_us = coro_read_timeout(snapshot, coro);
	return true;
}

uint64_t backtrace_creator_pc(struct snapshot *snapshot,
			      const struct coro *coro)
{
	const struct trace *trace = &snapshot->trace;
	struct coro_stack stack;

	if (!coro_read_stack(&snapshot->runtime, coro, &stack) ||
	    !unwind_coro(snapshot, coro, &stack.bounds) ||
	    trace->end != TRACE_AT_BASE || trace->frames.count < 2)
		return 0;
	return array_last(&trace->frames)->site->pc;
}

static void describe_end(const struct coro *coro, struct text *out)
{
	static const char *const reasons[] = {
		[TRACE_UNREADABLE] = "its stack is missing at ",
		[TRACE_NO_RULE] = "there is no unwind information for ",
		[TRACE_BAD_RETURN] = "no module holds its return address ",
		[TRACE_BAD_SP] = "its stack pointer is out of place at ",
	};

	if (coro->trace_end == TRACE_TOO_DEEP) {
		text_add(out, "it has more frames than the limit, and is cut");
	} else if (coro->trace_end == TRACE_NO_REGISTERS) {
		text_add(out, "its registers are missing");
	} else if (coro->trace_end == TRACE_OUTERMOST) {
		text_add(out, "its frames end before its start function");
	} else {
		text_add(out, reasons[coro->trace_end]);
		text_add_hex(out, coro->trace_bad_address);
	}
}

bool backtrace_is_damaged(const struct coro *coro)
{
	return !ends_well(coro, coro->trace_end) || coro->stack_record_bad ||
	       coro->state == CORO_STATE_UNKNOWN;
}

void backtrace_describe_damage(const struct coro *coro, struct text *out)
{
	if (coro->state == CORO_STATE_UNKNOWN)
		text_add(out, "its state is not a valid one");
	else if (!ends_well(coro, coro->trace_end))
		describe_end(coro, out);
	else if (coro->stack_record_bad)
		text_printf(out,
			    "its stack record at %#" PRIx64
			    " is damaged or missing",
			    coro->stack_record);
}

/* Name the files that we lack, where some frame is in them. */
static void report_absent_files(struct snapshot *snapshot)
{
	const struct map *sites = &snapshot->cache->sites.sites;

	for (size_t i = 0; i < sites->capacity; i++) {
		const struct site *site = sites->entries[i].value;

		if (site && site->module && !site->module->image->elf)
			warnings_add(
				snapshot->runtime.target->warnings,
				"the %s that the target loaded is not here, so "
				"frames in it have no names; `set sysroot` to "
				"a copy of the target's files",
				site->module->path);
	}
}

void backtrace_report(struct snapshot *snapshot, const struct coro *coros,
		      size_t count)
{
	struct warnings *warnings = snapshot->runtime.target->warnings;
	const struct coro *first = NULL;
	size_t damaged = 0;
	size_t guessed = 0;

	for (size_t i = 0; i < count; i++) {
		guessed += coros[i].guessed;
		if (backtrace_is_damaged(&coros[i]) && damaged++ == 0)
			first = &coros[i];
	}
	if (first) {
		AUTO_TEXT struct text damage = { 0 };

		backtrace_describe_damage(first, &damage);
		if (damaged > 1)
			text_printf(&damage, " (%zu more cannot be read whole)",
				    damaged - 1);
		warnings_add_damage(warnings, "coroutine %#" PRIx64 ": %s",
				    first->address, text_string(&damage));
	}
	report_absent_files(snapshot);
	if (guessed)
		warnings_add(
			warnings,
			"%zu stack%s passed through code without unwind "
			"information, so frames there are inferred from frame "
			"pointers or instructions; one may be missing",
			guessed, plural(guessed));
}
