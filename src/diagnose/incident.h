/* What had happened to the program when it stopped. */
#pragma once

#include "base/text.h"
#include "coro/snapshot.h"
#include "diagnose/last_words.h"
#include "diagnose/user_frame.h"

enum cause {
	CAUSE_NONE,	 /* a debugger stopped it */
	CAUSE_FAULT,	 /* it crashed, or aborted of its own accord */
	CAUSE_SENT,	 /* another process, or the kernel, sent the signal */
	CAUSE_REQUESTED, /* it aborted in answer to a signal */
};

struct incident {
	enum cause cause;
	const struct os_thread *thread; /* NULL if the target has none */
	struct coro *running;		/* on that thread; may be NULL */
	uint64_t unmapped; /* its address if its stack is gone; else 0 */
	int signal, sender;

	/* The first fault. Its handler may have raised another signal. */
	bool in_handler;
	int first_signal; /* 0 if unknown */
	bool has_address;
	uint64_t address;
	const struct stack *stack; /* from where it happened; may be NULL */

	/* It crashed in the handler of a signal that was no fault. */
	bool under_handler;
	bool handler_called_runtime;
	bool asserted; /* it aborted because an assertion failed */

	struct user_frame
		where; /* the program's own innermost frame in STACK */
	struct last_words words;
	struct text report; /* the sanitizer's, in lines */
};

/* It needs incident_fini after a failure too. */
bool incident_init(struct incident *incident, struct snapshot *snapshot,
		   struct error *err);
void incident_fini(struct incident *incident);

/* `SIGSEGV`, or NULL. */
const char *incident_signal_name(const struct target *target, int signal);

/* Add that name to OUT, or else its number, or `a signal` for 0. */
void incident_write_signal(const struct target *target, int signal,
			   struct text *out);
