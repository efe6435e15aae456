#include "base/interrupt.h"

#include <stddef.h>

volatile sig_atomic_t interrupt_pending;

static volatile sig_atomic_t sharing;
static void (*volatile owner)(int);
static unsigned guards;

static void on_interrupt(int signal)
{
	interrupt_pending = 1;
	if (sharing && owner != SIG_DFL && owner != SIG_IGN)
		owner(signal);
}

/* No SA_RESTART: a write to a blocked pipe must give up too. */
static const struct sigaction ours = { .sa_handler = on_interrupt };

void interrupt_catch(struct interrupt_guard *guard)
{
	guards++;
	guard->was_sharing = sharing;
	if (!sharing)
		interrupt_pending = 0;
	sharing = false;
	sigaction(SIGINT, &ours, &guard->previous);
	if (guard->previous.sa_handler != on_interrupt)
		owner = guard->previous.sa_handler;
}

void interrupt_release(const struct interrupt_guard *guard)
{
	guards--;
	sigaction(SIGINT, &guard->previous, NULL);
	sharing = guard->was_sharing;
}

bool interrupt_forward(bool on)
{
	bool was = sharing;

	sharing = on;

	/* A GDB with Python may have put its own handler back. */
	if (guards && !on)
		sigaction(SIGINT, &ours, NULL);
	return was;
}
