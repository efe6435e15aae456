#include "unwind/unwind.h"

#include "base/util.h"
#include "unwind/frame_walk.h"
#include "unwind/x86_calls.h"

enum {
	GAP_WORDS_MAX = 1024,
	GAP_TRIES_MAX = 64, /* for all the gaps of one stack */
	FRAME_SIZE_MAX = 1 << 20,
};

/* A search for where code with CFI takes over again, above code without. */
struct crossing {
	struct site_cache *sites;
	const struct stack_bounds *stack;
	unsigned tries;
};

static void cross_gap(struct crossing *crossing, struct trace *trace);

static bool ended_well(const struct trace *trace,
		       const struct stack_bounds *stack)
{
	if (!stack->high)
		return trace->end == TRACE_OUTERMOST;
	return trace->end == TRACE_AT_BASE &&
	       array_last(&trace->frames)->site->module;
}

/* Whether the frames that start at REGS are sound to the end. */
static bool lands(struct crossing *crossing, struct regs *regs, uint64_t fp,
		  struct trace *beyond)
{
	if (crossing->tries++ >= GAP_TRIES_MAX)
		return false;
	regs_set(regs, crossing->sites->target->arch->fp, fp);
	if (!walk_frames(crossing->sites, regs, false, crossing->stack,
			 beyond) ||
	    !calls_agree(crossing->sites, beyond->frames.items,
			 beyond->frames.count))
		return false;
	cross_gap(crossing, beyond);
	return ended_well(beyond, crossing->stack);
}

/* Whether the gap of TRACE returns to the address at SLOT. */
static bool returns_through(struct crossing *crossing,
			    const struct trace *trace, uint64_t slot,
			    struct trace *beyond)
{
	struct target *target = crossing->sites->target;
	const struct arch *arch = target->arch;
	struct regs regs = { 0 };
	uint64_t word;

	if (!target_read_word(target, slot, &word) ||
	    !target_module_at(target, word))
		return false;

	const struct site *site = site_get(crossing->sites, word, false);

	if (!site || !calls_enter_gap(crossing->sites, site))
		return false;
	regs_set(&regs, REG_PC, word);
	regs_set(&regs, arch->sp, slot + arch->word_size);

	/*
	 * The caller's frame pointer is still in its register, or was pushed.
	 */
	if (lands(crossing, &regs, trace->gap_fp, beyond))
		return true;
	for (uint64_t at = slot; at > trace->frames.items[trace->gap].sp;) {
		at -= arch->word_size;
		if (target_read_word(target, at, &word) &&
		    word - slot < FRAME_SIZE_MAX &&
		    lands(crossing, &regs, word, beyond))
			return true;
	}
	return false;
}

/*
 * Where to stop looking. Even frame pointers that lead to a proper end may be
 * wrong: from a function that keeps none, they skip its caller. So look below
 * the first frame that is beyond doubt.
 */
static uint64_t search_end(const struct crossing *crossing,
			   const struct trace *trace)
{
	const struct stack_bounds *stack = crossing->stack;
	const struct frame *gap = &trace->frames.items[trace->gap];
	uint64_t word = crossing->sites->target->arch->word_size;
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

static void cross_gap(struct crossing *crossing, struct trace *trace)
{
	const struct arch *arch = crossing->sites->target->arch;

	if (trace->gap == SIZE_MAX || !arch->has_x86_calls)
		return;

	CLEANUP(trace_fini) struct trace beyond = { 0 };
	uint64_t slot = trace->frames.items[trace->gap].sp;
	uint64_t end = search_end(crossing, trace);

	while (slot < end && !returns_through(crossing, trace, slot, &beyond))
		slot += arch->word_size;
	if (slot >= end)
		return;

	trace->frames.count = trace->gap + 1;
	array_last(&trace->frames)->cfa = 0;
	array_each (frame, &beyond.frames)
		no_memory_unless(array_add(&trace->frames, *frame));
	trace->end = beyond.end;
	trace->guessed = true;
}

/*
 * A return address outside every module is generated code if the trace went
 * on to a proper end. Otherwise it is junk, and so is all that follows it.
 */
static void drop_junk(struct trace *trace)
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

bool unwind(struct site_cache *sites, const struct regs *regs, bool exact,
	    const struct stack_bounds *stack, struct trace *trace)
{
	struct crossing crossing = { .sites = sites, .stack = stack };

	if (!walk_frames(sites, regs, exact, stack, trace))
		return false;
	cross_gap(&crossing, trace);
	if (!ended_well(trace, stack))
		drop_junk(trace);
	return true;
}

void trace_fini(struct trace *trace)
{
	array_fini(&trace->frames);
}
