/*
 * AddressSanitizer moves a function's variables where DWARF often loses them,
 * and leaves a list of them in the frame.
 */
#pragma once

#include "base/text.h"
#include "unwind/unwind.h"

/*
 * False if FRAME has no list. Otherwise, if a listed variable holds ADDRESS,
 * add its name to NAME and set START.
 */
bool asan_frame_find(struct target *target, const struct frame *frame,
		     uint64_t address, struct text *name, uint64_t *start);
