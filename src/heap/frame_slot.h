/* Finds the frame and the variable that own a stack word or a register. */
#pragma once

#include "debuginfo/locals.h"
#include "heap/stack_map.h"

struct slot {
	struct site *site; /* of the frame that uses it, or NULL */
	enum local_answer answer;
	struct text name; /* of its variable or member, or empty */
	struct member
		member; /* it has no type if the coroutine's struct holds it */
	bool stale;	/* it is a saved register of a running coroutine */
};

void slot_fini(struct slot *slot);

/* These fill a zeroed OUT. */
void slot_at(struct stack_map *map, const struct stack_region *region,
	     uint64_t address, struct slot *out);
void slot_of_register(struct stack_map *map, const struct stack_region *region,
		      unsigned reg, struct slot *out);
