#include "unwind/unwind.h"

#include "unwind/frame_walk.h"
#include "unwind/x86_calls.h"

enum {
	GAP_WORDS_MAX = 1024,
	GAP_TRIES_MAX = 64, /* for all the gaps of one stack */
	FRAME_SIZE_MAX = 1 << 20,
};

/* A gap is code without CFI. This searches the stack for a way past it. */
struct gap_search {
	struct site_cache *sites;
	const struct stack_bounds *stack;
	unsigned tries;
};

static void cross_gap(struct gap_search *search, struct trace *trace);

static bool ended_well(const struct trace *trace,
		       const struct stack_bounds *stack)
{
	if (!stack->high)
		return trace->end == TRACE_OUTERMOST;
	return trace->end == TRACE_AT_BASE &&
	       array_last(&trace->frames)->site->module;
}

/* Whether unwinding from REGS, with FP, gives valid frames to the end. */
static bool unwinds_to_end(struct gap_search *search, struct regs *regs,
			   uint64_t fp, struct trace *rest)
{
	if (search->tries++ >= GAP_TRIES_MAX)
		return false;
	regs_set(regs, search->sites->target->arch->fp, fp);
	if (!frame_walk(search->sites, regs, false, search->stack, rest) ||
	    !calls_agree(search->sites, rest->frames.items, rest->frames.count))
		return false;
	cross_gap(search, rest);
	return ended_well(rest, search->stack);
}

/* Whether the gap of TRACE returns to the address at SLOT. */
static bool returns_through(struct gap_search *search,
			    const struct trace *trace, uint64_t slot,
			    struct trace *rest)
{
	struct target *target = search->sites->target;
	const struct arch *arch = target->arch;
	struct regs regs = { 0 };
	uint64_t word;

	if (!target_read_word(target, slot, &word) ||
	    !target_module_at(target, word))
		return false;

	const struct site *site = site_get(search->sites, word, false);

	if (!site || !calls_enter_gap(search->sites, site))
		return false;
	regs_set(&regs, REG_PC, word);
	regs_set(&regs, arch->sp, slot + arch->word_size);

	/* The caller's fp is still in its register, or it was pushed. */
	if (unwinds_to_end(search, &regs, trace->gap_fp, rest))
		return true;
	for (uint64_t at = slot; at > trace->frames.items[trace->gap].sp;) {
		at -= arch->word_size;
		if (target_read_word(target, at, &word) &&
		    word - slot < FRAME_SIZE_MAX &&
		    unwinds_to_end(search, &regs, word, rest))
			return true;
	}
	return false;
}

/*
 * Where to stop the search. Even frame pointers that lead to a proper end may
 * be wrong: from a function that keeps none, they skip its caller. So search up
 * to the first frame that is certain.
 */
static uint64_t search_end(const struct gap_search *search,
			   const struct trace *trace)
{
	const struct stack_bounds *stack = search->stack;
	const struct frame *gap = &trace->frames.items[trace->gap];
	uint64_t word = search->sites->target->arch->word_size;
	uint64_t end = gap->sp + GAP_WORDS_MAX * word;

	if (stack_holds(stack, gap->sp) && stack->base < end)
		end = stack->base;
	if (!ended_well(trace, stack))
		return end;
	array_each (frame, &trace->frames)
		if (frame > gap && frame->sp - word < end &&
		    (frame->site->has_cfi || site_is_in(frame->site, "main")))
			return frame->sp - word;
	return end;
}

static void cross_gap(struct gap_search *search, struct trace *trace)
{
	const struct arch *arch = search->sites->target->arch;

	if (trace->gap == SIZE_MAX || !arch->has_x86_calls)
		return;

	CLEANUP(trace_fini) struct trace rest = { 0 };
	uint64_t slot = trace->frames.items[trace->gap].sp;
	uint64_t end = search_end(search, trace);

	while (slot < end && !returns_through(search, trace, slot, &rest))
		slot += arch->word_size;
	if (slot >= end)
		return;

	trace->frames.count = trace->gap + 1;
	array_last(&trace->frames)->cfa = 0;
	array_each (frame, &rest.frames)
		no_memory_unless(array_add(&trace->frames, *frame));
	trace->end = rest.end;
	trace->guessed = true;
}

/*
 * A return address outside every module is generated code if the trace reached
 * a proper end. This trace did not, so drop that frame and all after it.
 */
static void drop_bad_frames(struct trace *trace)
{
	array_each (frame, &trace->frames) {
		const struct site *site = frame->site;

		if (!site->module && !site->exact &&
		    !site->rules.signal_frame) {
			trace->end = TRACE_BAD_RETURN;
			trace->bad_address = site->pc;
			trace->frames.count = frame - trace->frames.items;
			return;
		}
	}
}

/*
 * For a blocked thread, /proc gives only sp and pc. If TRACE ends at a frame
 * that needs fp, search that frame for the record that fp points to.
 */
static bool find_fp(struct site_cache *sites, struct regs regs,
		    const struct stack_bounds *stack, struct trace *trace)
{
	struct target *target = sites->target;
	const struct frame last = *array_last(&trace->frames);
	size_t level = trace->frames.count - 1;
	unsigned word = target->arch->word_size;
	CLEANUP(trace_fini) struct trace tried = { 0 };
	unsigned tries = 0;

	if (trace->end != TRACE_NO_RULE ||
	    last.site->rules.cfa.reg != target->arch->fp)
		return true;
	for (uint64_t at = last.sp + calls_frame_size(sites, last.site), value;
	     at - last.sp < FRAME_SIZE_MAX && tries < GAP_TRIES_MAX &&
	     (!stack->high || at < stack->base) &&
	     target_read_word(target, at + word, &value);
	     at += word) {
		if (!target_module_at(target,
				      value & ~target->non_address_bits))
			continue;
		tries++;
		regs_set(&regs, target->arch->fp, at);
		if (!frame_walk(sites, &regs, true, stack, &tried))
			return false;
		if (ended_well(&tried, stack) &&
		    (!target->arch->has_x86_calls ||
		     calls_agree(sites, tried.frames.items + level,
				 tried.frames.count - level))) {
			struct trace failed = *trace;

			*trace = tried;
			trace->found_fp = at;
			tried = failed;
			break;
		}
	}
	return true;
}

bool unwind(struct site_cache *sites, const struct regs *regs, bool exact,
	    const struct stack_bounds *stack, struct trace *trace)
{
	struct gap_search search = { .sites = sites, .stack = stack };

	trace->found_fp = 0;
	if (!frame_walk(sites, regs, exact, stack, trace) ||
	    (exact && !regs_has(regs, sites->target->arch->fp) &&
	     !find_fp(sites, *regs, stack, trace)))
		return false;
	cross_gap(&search, trace);
	if (!ended_well(trace, stack))
		drop_bad_frames(trace);
	return true;
}

void trace_fini(struct trace *trace)
{
	array_fini(&trace->frames);
}
