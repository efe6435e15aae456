/*
 * Stopping every thread of a process, and letting it go as it was.
 *
 * No stop is ever reaped, so the kernel still has a signal that a thread was
 * about to take, and delivers it however we go away.
 */
#pragma once

#include "inferior/target.h"

struct traced {
	int tid;
	bool stopped, gone;
	int signal; /* that it was about to take */
};

/* A zeroed one, given its pid, holds nothing. */
struct thread_stop {
	int pid;
	ARRAY(struct traced) threads;
};

/*
 * Stop them, and make them TARGET's threads. One that does not stop, as in
 * uninterruptible sleep, has no registers; it is let go only when the calling
 * thread exits. TRACER needs thread_stop_release after a failure too.
 */
bool thread_stop_all(struct thread_stop *tracer, struct target *target,
		     struct error *err);
void thread_stop_release(struct thread_stop *tracer);

/* Fail, with the cause and the remedy, unless we could read and stop PID. */
bool thread_stop_check(int pid, bool to_stop, struct error *err);
