/* What a word on a stack, or in a register, is to the frames there. */
#pragma once

#include "debuginfo/locals.h"
#include "heap/stack_map.h"

struct slot {
	struct site *site; /* of the frame that uses it, or NULL */
	enum local_answer answer;
	struct text name;     /* of its variable or member, or empty */
	struct member member; /* with no type where State Threads holds it */
	bool stale;	      /* the saved registers of a coroutine that runs */
};

void slot_fini(struct slot *slot);

/* These fill a zeroed OUT. False means no memory. */
bool slot_at(struct stack_map *map, const struct stack_region *region,
	     uint64_t address, struct slot *out);
bool slot_of_register(struct stack_map *map, const struct stack_region *region,
		      unsigned reg, struct slot *out);
