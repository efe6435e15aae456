/*
 * Reading a parameter of one frame of a parked stack. Its place is the same in
 * all stacks with those frames, so it is found once.
 */
#pragma once

#include "unwind/unwind.h"

struct value_place {
	enum {
		VALUE_IS_UNKNOWN,
		VALUE_IS_CONSTANT,
		VALUE_IS_ABOVE_SP, /* NUMBER bytes above the innermost frame's
				      sp */
		VALUE_IS_IN_REGISTER, /* of that frame */
	} kind;
	uint64_t number;
};

/* Where the parameter NAME of FRAME is. TRACE starts at a return address. */
struct value_place frame_value_find(const struct trace *trace,
				    const struct frame *frame,
				    const char *name);

/* Its first SIZE bytes, in the stack that starts at REGS; or 0. */
uint64_t frame_value_read(struct target *target, struct value_place place,
			  const struct regs *regs, unsigned size);
