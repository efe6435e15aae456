/*
 * A thread that stops a running program after a time. It sends SIGSTOP, which
 * the program can neither block nor take with sigwait.
 *
 * It also intercepts Ctrl-C. The debugger would send the program SIGINT, which
 * a thread in sigwait would receive, and which stays pending if it is blocked.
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
	 * If set, the timer's thread calls this ten times a second, and every
	 * millisecond once HURRY_NS has passed. True fires the timer at once.
	 */
	bool (*tick)(void *context);
	void *context;
	uint64_t hurry_ns;
	unsigned tick_ms;		/* if set, the time between ticks */
	void (*on_fire)(void *context); /* if set, called before each signal */

	/*
	 * Whether a SIGSTOP of ours ends the run. Read it with
	 * stop_timer_has_fired. The caller sets it if that signal was sent
	 * earlier.
	 */
	bool fired;
	bool has_sent;
	bool interrupted; /* by Ctrl-C */
	int cancel_fd, interrupt_fd;
	sigset_t saved_mask;
	pthread_t thread;
};

bool stop_timer_start(struct stop_timer *timer, struct error *err);
void stop_timer_stop(struct stop_timer *timer);

static inline bool stop_timer_has_fired(const struct stop_timer *timer)
{
	return __atomic_load_n(&timer->fired, __ATOMIC_ACQUIRE);
}
