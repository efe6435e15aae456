/* A thread that stops a running program after a time, with a signal. */
#pragma once

#include "base/error.h"

#include <pthread.h>
#include <stdint.h>

struct alarm {
	int pid;
	int tid; /* the thread to signal, or 0 for any; then the one that was */
	int signal; /* SIGSTOP stands in where this is 0 or is blocked */
	uint64_t after_ns;

	/*
	 * Called on the alarm's thread ten times a second, unless it is NULL.
	 * True ends the wait.
	 */
	bool (*tick)(void *context);
	void *context;

	bool fired;
	int cancel_fd;
	pthread_t thread;
};

bool alarm_start(struct alarm *alarm, struct error *err);
void alarm_stop(struct alarm *alarm);
