#include "perf/resume/quit_signals.h"

#include "base/util.h"

#include <signal.h>

static const int signals[] = { SIGHUP, SIGTERM };
static struct sigaction usual[COUNT_OF(signals)];
static bool is_deferring;
static volatile sig_atomic_t pending;

static void note(int signal)
{
	pending = signal;
}

void quit_defer(void)
{
	const struct sigaction ours = { .sa_handler = note,
					.sa_flags = SA_RESTART };

	for (size_t i = 0; !is_deferring && i < COUNT_OF(signals); i++)
		sigaction(signals[i], &ours, &usual[i]);
	is_deferring = true;
}

void quit_allow(void)
{
	for (size_t i = 0; is_deferring && i < COUNT_OF(signals); i++)
		sigaction(signals[i], &usual[i], NULL);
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
