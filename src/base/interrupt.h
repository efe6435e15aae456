/*
 * Ctrl-C. GDB's scripting interfaces do not notice it while our code runs, so
 * we catch SIGINT ourselves, and long loops poll a flag.
 */
#pragma once

#include "base/error.h"

#include <signal.h>

extern volatile sig_atomic_t interrupt_pending;

struct interrupt_guard {
	struct sigaction previous;
	bool was_forwarding;
};

/* Replace the handler of SIGINT, and restore it. The calls may nest. */
void interrupt_catch(struct interrupt_guard *guard);
void interrupt_release(const struct interrupt_guard *guard);

/* Call the replaced handler too, while GDB runs. Return the old setting. */
bool interrupt_forward(bool on);

/* Fail with error_interrupted if the user has pressed Ctrl-C. */
static inline bool interrupt_check(struct error *err)
{
	return !interrupt_pending || error_interrupted(err);
}
