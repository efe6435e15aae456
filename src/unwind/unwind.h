/* The unwinder: it turns a set of registers into a list of stack frames. */
#pragma once

#include "unwind/site.h"

/* An 8 MiB stack cannot hold more frames than this. */
enum { UNWIND_FRAMES_MAX = 1 << 19 };

struct frame {
	struct site *site;
	uint64_t sp;
	uint64_t cfa; /* its caller's sp; 0 if that is unknown */
};

enum trace_end {
	TRACE_AT_BASE,	 /* the last frame has its sp at the stack's base */
	TRACE_OUTERMOST, /* the last frame is main, or has no caller */
	TRACE_UNREADABLE,
	TRACE_NO_RULE,
	TRACE_BAD_RETURN,
	TRACE_BAD_SP,
	TRACE_TOO_DEEP,
	TRACE_NO_REGISTERS, /* there was nothing to start from */
};

struct trace {
	ARRAY(struct frame) frames;
	enum trace_end end;
	uint64_t bad_address; /* the cause of a bad end */
	bool guessed;	      /* some frame was found without CFI */

	uint64_t found_fp; /* the value of an fp that was not given, or 0 */

	/* Private: the first frame without CFI (a gap), or SIZE_MAX; its fp. */
	size_t gap;
	uint64_t gap_fp;
};

/* Frames lie in [low, base), the stack in [low, high). Zeroed if unknown. */
struct stack_bounds {
	uint64_t low, base, high;
};

static inline bool stack_holds(const struct stack_bounds *stack,
			       uint64_t address)
{
	return address >= stack->low && address < stack->high;
}

/*
 * Replace the frames of TRACE with those that start at REGS. EXACT says that
 * the pc is not a return address. Damage ends the trace, and is recorded in it.
 * False means no memory, which is noted.
 */
bool unwind(struct site_cache *sites, const struct regs *regs, bool exact,
	    const struct stack_bounds *stack, struct trace *trace);

void trace_fini(struct trace *trace);
