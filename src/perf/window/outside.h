/* A collector on a thread of ours, for a program that the agent is not in. */
#pragma once

#include "perf/collector/collector.h"

#include <pthread.h>
#include <semaphore.h>

/* It must stay where it is from outside_start to outside_fini. */
struct outside {
	struct collector_callbacks
		callbacks; /* the caller may set its two sinks */
	struct plan plan;
	struct table *table;
	pthread_t thread;
	sem_t answered;
	bool running;
};

/* Return once it counts, or its table has failed. */
bool outside_start(struct outside *outside, const struct plan *plan,
		   struct error *err);

/* Have it carry out REQUEST_READ or REQUEST_STOP. */
void outside_ask(struct outside *outside, enum table_request request);

/* Its table, to be freed; or NULL. */
struct table *outside_copy_table(const struct outside *outside,
				 struct error *err);

/* A zeroed one needs none. */
void outside_fini(struct outside *outside);
