/*
 * Stopping every thread of a process with ptrace, and resuming it unchanged.
 *
 * We never reap a stop. So the kernel keeps any signal that a thread was about
 * to receive, and delivers it even if we are killed.
 */
#pragma once

#include "inferior/target.h"

struct traced {
	int tid;
	bool stopped, gone;
	int signal; /* the signal that it was about to receive, or 0 */
};

/* Start with a zeroed one, and set PID. */
struct thread_stop {
	int pid;
	int running_tid; /* if set, stop only this thread, and only if it is
			    running */
	ARRAY(struct traced) threads;
};

/*
 * Stop all threads, and make them TARGET's threads. A thread that does not
 * stop, as in uninterruptible sleep, has no registers, and is detached only
 * when the calling thread exits. Call thread_stop_release even on failure.
 */
bool thread_stop_all(struct thread_stop *tracer, struct target *target,
		     struct error *err);
void thread_stop_release(struct thread_stop *tracer);

/*
 * Stop the threads, call DURING, which may be NULL, and release them. A new
 * thread of ours does this, so that its exit detaches from one that never
 * stopped.
 */
bool thread_stop_briefly(struct thread_stop *tracer, struct target *target,
			 void (*during)(void *context), void *context,
			 struct error *err);

/* The same, but TARGET keeps the threads and the registers that it has. */
bool thread_stop_aside(struct thread_stop *tracer, const struct target *target,
		       void (*during)(void *context), void *context);

/* Check that we may read PID and, if TO_STOP, stop it. ERR gives a remedy. */
bool thread_stop_check(int pid, bool to_stop, struct error *err);
