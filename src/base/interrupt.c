#include "base/interrupt.h"

#include <stddef.h>

volatile sig_atomic_t interrupt_pending;

static volatile sig_atomic_t forwarding;
static void (*volatile replaced_handler)(int);
static unsigned guards;

static void on_interrupt(int signal)
{
	interrupt_pending = 1;
	if (forwarding && replaced_handler != SIG_DFL &&
	    replaced_handler != SIG_IGN)
		replaced_handler(signal);
}

/* Without SA_RESTART, Ctrl-C also ends a write to a full pipe. */
static const struct sigaction ours = { .sa_handler = on_interrupt };

void interrupt_catch(struct interrupt_guard *guard)
{
	guards++;
	guard->was_forwarding = forwarding;
	if (!forwarding)
		interrupt_pending = 0;
	forwarding = false;
	sigaction(SIGINT, &ours, &guard->previous);
	if (guard->previous.sa_handler != on_interrupt)
		replaced_handler = guard->previous.sa_handler;
}

void interrupt_release(const struct interrupt_guard *guard)
{
	guards--;
	sigaction(SIGINT, &guard->previous, NULL);
	forwarding = guard->was_forwarding;
}

bool interrupt_forward(bool on)
{
	bool was = forwarding;

	forwarding = on;

	/* A GDB with Python may have put its own handler back. */
	if (guards && !on)
		sigaction(SIGINT, &ours, NULL);
	return was;
}
