/*
 * A thread that stops a running program after a time. It sends SIGSTOP, the one
 * signal that a program can neither block nor wait for.
 */
#pragma once

#include "base/error.h"

#include <pthread.h>
#include <stdint.h>

struct alarm {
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

	bool fired;	 /* read it with alarm_has_fired */
	int stopped_tid; /* the last that was signalled, or 0 */
	int cancel_fd;
	pthread_t thread;
};

bool alarm_start(struct alarm *alarm, struct error *err);
void alarm_stop(struct alarm *alarm);

static inline bool alarm_has_fired(const struct alarm *alarm)
{
	return __atomic_load_n(&alarm->fired, __ATOMIC_ACQUIRE);
}
