/* A short watch of a process that runs again, where one look cannot tell. */
#pragma once

#include "diagnose/checks.h"

/* Fill CHECKS->observations, if the process is running. */
void observe_schedulers(struct checks *checks);

/* The time in which a busy scheduler may run each of its coroutines once. */
uint64_t observe_round_us(const struct scheduler *scheduler);

/*
 * For how long SCHEDULER had not looked for events at the stop; 0 if unknown.
 */
static inline uint64_t observe_late_us(const struct scheduler *scheduler)
{
	return scheduler->clock_at_stop
		       ? scheduler->clock_at_stop - scheduler->clock
		       : 0;
}
