#include "unwind/stacks.h"

static void free_chain(void *first)
{
	for (struct stack *stack = first, *next; stack; stack = next) {
		next = stack->next;
		free(stack);
	}
}

void stack_pool_fini(struct stack_pool *pool)
{
	map_fini(&pool->stacks, free_chain);
}

static bool matches(const struct stack *stack, const struct frame *frames,
		    size_t depth)
{
	if (stack->depth != depth)
		return false;
	for (size_t i = 0; i < depth; i++)
		if (stack->sites[i] != frames[i].site)
			return false;
	return true;
}

const struct stack *stack_intern(struct stack_pool *pool,
				 const struct trace *trace)
{
	const struct frame *frames = trace->frames.items;
	size_t depth = trace->frames.count;
	uint64_t hash = depth;

	for (size_t i = 0; i < depth; i++)
		hash = hash_mix(hash ^ frames[i].site->pc);

	struct stack *first = map_get(&pool->stacks, hash);

	for (struct stack *stack = first; stack; stack = stack->next)
		if (matches(stack, frames, depth))
			return stack;

	struct stack *stack =
		map_put_new(&pool->stacks, hash,
			    sizeof(*stack) + depth * sizeof(struct site *));

	if (!stack)
		return NULL;
	*stack = (struct stack){ pool->count++, first, depth };
	for (size_t i = 0; i < depth; i++)
		stack->sites[i] = frames[i].site;
	return stack;
}
