/*
 * Single steps of a thread that the debugger has stopped. They are made with
 * ptrace, behind its back, since each of its own is a whole command. So nothing
 * may happen that it must hear of: no new thread, no exit, no fatal signal.
 */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

enum tracee_outcome {
	TRACEE_STEPPED,
	TRACEE_DIVERTED, /* by a signal, before the instruction */
	TRACEE_HALTED,	 /* by the deadline or by Ctrl-C */
	TRACEE_YIELDED,	 /* it has died, or a signal waits for the debugger */
};

struct tracee {
	int pid, tid;
	uint64_t deadline;

	int signal; /* to be delivered by the next step */
	bool halting;
	bool owes_stop; /* the debugger had sent one, and still expects it */
	sigset_t mask;
};

void tracee_begin(struct tracee *tracee);
void tracee_end(struct tracee *tracee);

enum tracee_outcome tracee_step(struct tracee *tracee);

/* Whether a signal of ours or of the program's is still on its way. */
static inline bool tracee_is_settled(const struct tracee *tracee)
{
	return !tracee->signal && !tracee->halting;
}
