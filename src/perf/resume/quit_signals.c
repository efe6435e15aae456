#include "perf/resume/quit_signals.h"

#include "base/util.h"

#include <signal.h>

static const int signals[] = { SIGHUP, SIGTERM };
static struct sigaction gdb_handlers[COUNT_OF(signals)];
static bool is_deferring;
static volatile sig_atomic_t pending;

static void on_signal(int signal)
{
	pending = signal;
}

void quit_defer(void)
{
	const struct sigaction ours = { .sa_handler = on_signal,
					.sa_flags = SA_RESTART };

	for (size_t i = 0; !is_deferring && i < COUNT_OF(signals); i++)
		sigaction(signals[i], &ours, &gdb_handlers[i]);
	is_deferring = true;
}

void quit_allow(void)
{
	for (size_t i = 0; is_deferring && i < COUNT_OF(signals); i++)
		sigaction(signals[i], &gdb_handlers[i], NULL);
	is_deferring = false;

	int signal = pending;

	pending = 0;
	if (signal)
		raise(signal);
}

bool quit_is_pending(void)
{
	return pending;
}
