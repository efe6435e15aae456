/*
 * A thread that stops a running program after a time. It sends SIGSTOP, the one
 * signal that a program can neither block nor wait for.
 *
 * It also takes Ctrl-C from the debugger, which would send the program SIGINT.
 * A thread in sigwait would receive that, and a blocked one would keep it.
 */
#pragma once

#include "base/error.h"

#include <pthread.h>
#include <signal.h>
#include <stdint.h>

struct stop_timer {
	int pid;
	int tid; /* the thread to signal, or 0 for any */
	uint64_t after_ns;

	/*
	 * Called on the alarm's thread, unless it is NULL: ten times a second,
	 * and each millisecond after HURRY_NS, if that is set. True ends the
	 * wait.
	 */
	bool (*tick)(void *context);
	void *context;
	uint64_t hurry_ns;

	/*
	 * Whether a SIGSTOP of ours ends the run: read it with
	 * stop_timer_has_fired. The caller may set it, for one that was sent
	 * earlier.
	 */
	bool fired;
	bool has_sent;
	bool interrupted; /* by Ctrl-C */
	int cancel_fd, interrupt_fd;
	sigset_t usual_mask;
	pthread_t thread;
};

bool stop_timer_start(struct stop_timer *alarm, struct error *err);
void stop_timer_stop(struct stop_timer *alarm);

static inline bool stop_timer_has_fired(const struct stop_timer *alarm)
{
	return __atomic_load_n(&alarm->fired, __ATOMIC_ACQUIRE);
}
