/* The DWARF expressions that unwind rules use, as in signal frames and PLTs. */
#pragma once

#include "inferior/target.h"

/*
 * Evaluate RULE's expression, with *CFA on the stack unless CFA is NULL. False
 * if it is malformed, too long, or needs a missing register or memory.
 */
bool expression_evaluate(struct target *target, const struct cfi_rule *rule,
			 const struct regs *regs, const uint64_t *cfa,
			 uint64_t *out);
