/* A collector on a thread of ours, for a program that the agent is not in. */
#pragma once

#include "perf/collector/collector.h"

#include <pthread.h>
#include <semaphore.h>

/* It must not move in memory between outside_start and outside_fini. */
struct outside {
	struct collector_callbacks
		callbacks; /* the caller may set SAMPLE and EXIT */
	struct plan plan;
	struct table *table;
	pthread_t thread;
	sem_t answered;
	bool running;
};

/* Return when the collector is counting, or its table has failed. */
bool outside_start(struct outside *outside, const struct plan *plan,
		   struct error *err);

/* Have it carry out REQUEST_READ or REQUEST_STOP. */
void outside_ask(struct outside *outside, enum table_request request);

/* Its table, to be freed; or NULL. */
struct table *outside_copy_table(const struct outside *outside,
				 struct error *err);

/* It is safe on a zeroed one. */
void outside_fini(struct outside *outside);
