/*
 * The addresses at which the debugger inserts breakpoint instructions. If the
 * debugger dies and leaves one there, the program dies of SIGTRAP on reaching
 * it.
 */
#pragma once

#include "base/array.h"

#include <stdint.h>

enum { BREAKPOINT_SIZE_MAX = 4 };

struct breakpoint {
	uint64_t address;
	uint8_t code[BREAKPOINT_SIZE_MAX]; /* the original bytes */
	bool in_loader; /* it reports dlopen and dlclose to the debugger */
};

struct breakpoints {
	ARRAY(struct breakpoint) list;
	bool user_has_enabled; /* a breakpoint, watchpoint or catchpoint */
};

/*
 * Restore the original code through MEMORY, the program's /proc/PID/mem. Do so
 * for ALL breakpoints, or else only for those in the dynamic loader.
 */
void breakpoints_remove(const struct breakpoints *breakpoints, int memory,
			bool all);
