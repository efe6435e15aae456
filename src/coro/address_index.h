/* From a stack pointer to the coroutine of a snapshot whose stack it is on. */
#pragma once

#include "coro/snapshot.h"

struct owner {
	uint64_t low;		    /* first, for array_floor */
	struct stack_bounds bounds; /* zeroed for a main coroutine */
	uint64_t high;
	struct coro *coro;
};

/* A zeroed one is empty. */
struct owners {
	ARRAY(struct owner) stacks;
	ARRAY(struct owner) mains; /* whose extent is only roughly known */
};

/* SNAPSHOT may be NULL. False means no memory. */
bool owners_init(struct owners *owners, struct snapshot *snapshot);
void owners_fini(struct owners *owners);

/* Whose stack has some of the SIZE bytes at ADDRESS; NULL if nobody's. */
struct owner *owners_find(const struct owners *owners, uint64_t address,
			  uint64_t size);
