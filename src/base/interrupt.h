/*
 * Ctrl-C. Nothing in GDB's scripting interfaces notices it while our code
 * runs, so we hold SIGINT ourselves and long loops poll a flag.
 */
#pragma once

#include "base/error.h"

#include <signal.h>

extern volatile sig_atomic_t interrupt_pending;

struct interrupt_guard {
	struct sigaction previous;
	bool was_sharing;
};

/* Take SIGINT from its owner, and give it back. The calls may nest. */
void interrupt_catch(struct interrupt_guard *guard);
void interrupt_release(const struct interrupt_guard *guard);

/*
 * While its own code runs, the owner must hear of the signal too. It returns
 * the old setting.
 */
bool interrupt_forward(bool on);

/* True to carry on. */
static inline bool interrupt_check(struct error *err)
{
	return !interrupt_pending || error_interrupted(err);
}
