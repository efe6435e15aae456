/* Where a function keeps a parameter while it is in the middle of a call. */
#pragma once

#include "debuginfo/module.h"

struct parameter {
	enum {
		PARAMETER_ABSENT, /* the function has none of that name */
		PARAMETER_LOST,	  /* it is optimized out, or too hard to find */
		PARAMETER_CONSTANT,
		PARAMETER_IN_REGISTER,
		PARAMETER_AT_REGISTER, /* in memory, at REG plus NUMBER */
		PARAMETER_AT_CFA,      /* in memory, at the CFA plus NUMBER */
	} kind;
	unsigned reg;
	uint64_t number;
};

/* The parameter NAME of the function that a call returns to at PC. */
struct parameter parameter_find(const struct module *module, uint64_t pc,
				const char *name);

/*
 * The same value as its caller has it, who continues at CALLER_PC. Optimized
 * code often keeps no other copy.
 */
struct parameter parameter_find_in_caller(const struct module *module,
					  uint64_t pc, const char *name,
					  uint64_t caller_pc);
