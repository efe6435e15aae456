/*
 * The places where the debugger writes a breakpoint instruction while the
 * program runs. One that is left there ends the program when it is reached.
 */
#pragma once

#include "base/array.h"

#include <stdint.h>

enum {
	TRAP_SIZE = 4 /* at most */
};

struct trap {
	uint64_t address;
	uint8_t code[TRAP_SIZE]; /* the program's own */
	bool is_loaders; /* it tells the debugger of dlopen and dlclose */
};

struct traps {
	ARRAY(struct trap) list;
	bool user_has_some; /* a breakpoint of any kind is enabled */
};

/*
 * Put the program's own code back, through MEMORY, its /proc/PID/mem: at ALL of
 * TRAPS, or only in the dynamic loader.
 */
void traps_lift(const struct traps *traps, int memory, bool all);
