/*
 * The local variables of code built with AddressSanitizer. It moves them, so
 * DWARF often cannot locate them, but it leaves a list of them in the frame.
 */
#pragma once

#include "base/text.h"
#include "unwind/unwind.h"

/* The address of those variables in FRAME, or 0. */
uint64_t asan_frame_base(struct target *target, const struct frame *frame);

/*
 * False if there is no list at BASE. Otherwise, if a listed variable holds
 * ADDRESS, add its name to NAME and set START.
 */
bool asan_frame_find(struct target *target, uint64_t base, uint64_t address,
		     struct text *name, uint64_t *start);

/*
 * To detect use after return, the sanitizer keeps the variables of a call off
 * the stack, in a "fake frame". That is the default since GCC 13.
 */
struct fake_frame {
	uint64_t base, size;
	uint64_t function;
	uint64_t real_sp; /* just below the call's frame on the stack */
	bool returned;
};

/* Whether the SANITIZER, which may be NULL, makes fake frames. */
bool asan_frame_may_be_fake(struct target *target,
			    const struct module *sanitizer);

/* Find the fake frame that holds ADDRESS, which must not be on a stack. */
bool asan_frame_fake_at(struct target *target, uint64_t address,
			struct fake_frame *out);
