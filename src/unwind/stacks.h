/* Interned call stacks. Equal stacks are one object, so compare pointers. */
#pragma once

#include "unwind/unwind.h"

struct stack {
	size_t number;	    /* in order of first appearance, from 0 */
	struct stack *next; /* with the same hash */
	size_t depth;
	struct site *sites[]; /* innermost first */
};

struct stack_pool {
	struct map stacks;
	size_t count;
};

void stack_pool_fini(struct stack_pool *pool);

/* The stack of the frames of TRACE. NULL means no memory. */
const struct stack *stack_intern(struct stack_pool *pool,
				 const struct trace *trace);

/* Whether a frame of STACK is in the function with this symbol. */
static inline bool stack_is_in(const struct stack *stack, const char *function)
{
	for (size_t i = 0; i < stack->depth; i++)
		if (site_is_in(stack->sites[i], function))
			return true;
	return false;
}
