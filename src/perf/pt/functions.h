/* From an address in a trace to its function, each looked up once. */
#pragma once

#include "inferior/target.h"

struct function {
	uint64_t start; /* 0 if it is unknown */
	uint64_t size;	/* 0 if it is unknown */
	bool is_stub;	/* a PLT entry, which leads to another function */
	bool is_cold;	/* a part that the compiler has moved out of another */
	const char *name; /* or else its module and offset */
};

/* To start, set TARGET and zero the rest. */
struct functions {
	const struct target *target;
	struct map by_address, by_start;
};

void functions_fini(struct functions *functions);

/* These two return NULL for lack of memory. */
const struct function *functions_look_up(struct functions *functions,
					 uint64_t address);

static inline const struct function *functions_at(struct functions *functions,
						  uint64_t address)
{
	return map_get(&functions->by_address, address)
		       ?: functions_look_up(functions, address);
}
