/*
 * Single-steps a thread that the debugger has stopped. We call ptrace directly,
 * because a step through the debugger costs a whole command. The debugger does
 * not see these steps, so nothing may happen that it must know about: no new
 * thread, no exit and no fatal signal.
 */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

enum tracee_outcome {
	TRACEE_STEPPED,
	TRACEE_SIGNALLED,      /* the instruction has not run */
	TRACEE_HALTED,	       /* by the deadline or by Ctrl-C */
	TRACEE_NEEDS_DEBUGGER, /* it has died, or has a signal to report */
};

struct tracee {
	int pid, tid;
	uint64_t deadline;

	int signal;   /* to be delivered by the next step */
	bool halting; /* we have sent SIGSTOP, and it has not arrived yet */
	/* we took the debugger's SIGSTOP, which it still expects */
	bool resend_stop;
	sigset_t mask; /* our own, to restore at the end */
};

void tracee_begin(struct tracee *tracee);
void tracee_end(struct tracee *tracee);

enum tracee_outcome tracee_step(struct tracee *tracee);

/* True unless a signal, ours or the program's, is still to be delivered. */
static inline bool tracee_is_settled(const struct tracee *tracee)
{
	return !tracee->signal && !tracee->halting;
}
