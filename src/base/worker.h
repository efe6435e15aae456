/* Threads of our own, which must never take a signal that is meant for GDB. */
#pragma once

#include "base/error.h"

#include <pthread.h>

/* Start RUN with every signal blocked. The caller joins it. */
bool worker_start(pthread_t *thread, void *(*run)(void *), void *argument,
		  struct error *err);

/* How many CPUs we may run on. */
int worker_cpu_count(void);
