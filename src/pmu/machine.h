/* The registers of a traced thread, for making it call a function. */
#pragma once

#include "arch/arch.h"

enum {
	MACHINE_ARGUMENTS = 6,
	MACHINE_SET_MAX = 1 << 14,
};

/* The ABI for which the rest works, or NULL. It is the host's own. */
extern const struct arch *const machine_arch;

struct machine_state {
	struct {
		uint8_t bytes[MACHINE_SET_MAX];
		size_t size;
	} sets[2];
};

struct machine_place {
	uint64_t pc, sp;
	uint64_t result; /* of a function that has just returned */
	bool waiting;	 /* it was stopped in poll, select or epoll_wait */
};

/* Each leaves errno set. */
bool machine_where(int tid, struct machine_place *out);
bool machine_save(int tid, struct machine_state *out);
bool machine_restore(int tid, struct machine_state *state);

/* Make TID call FUNCTION, with its frames below SP, and return to RETURN_TO. */
bool machine_call(int tid, uint64_t function,
		  const uint64_t arguments[MACHINE_ARGUMENTS], uint64_t sp,
		  uint64_t return_to);
