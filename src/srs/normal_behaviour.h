/* What a healthy SRS does that would be a fault in another program. */
#pragma once

#include "srs/identity.h"

/* A zeroed one, given its personas, is empty. */
struct habits {
	struct personas *personas;
	bool surveyed;
	struct map
		waking; /* the pooled ids of coroutines that will run again */
	bool manager_is_awake;
};

void habits_fini(struct habits *habits);

/* Whether ZOMBIE has done its job, and stays for as long as its owner. */
bool habits_keeps_zombie(struct habits *habits, const struct coro *zombie);

/* Whether ZOMBIE is of a client that has just left, and will soon be joined. */
bool habits_will_join(struct habits *habits, const struct coro *zombie);

/* Whether the function with this SYMBOL waits for another server's answer. */
bool habits_calls_out(const char *symbol);
