/* What a healthy SRS does that would be a fault in another program. */
#pragma once

#include "srs/srs.h"

/* A zeroed one, given its personas, is empty. */
struct srs_normal {
	struct identities *identities;
	bool surveyed;
	struct map
		waking; /* the pooled ids of coroutines that will run again */
	bool manager_is_awake;
};

void srs_normal_fini(struct srs_normal *habits);

/* Whether ZOMBIE has done its job, and stays for as long as its owner. */
bool srs_normal_keeps_zombie(struct srs_normal *habits,
			     const struct coro *zombie);

/* Whether ZOMBIE is of a client that has just left, and will soon be joined. */
bool srs_normal_will_join(struct srs_normal *habits, const struct coro *zombie);

/* Whether the function with this SYMBOL waits for another server's answer. */
bool srs_normal_calls_out(const char *symbol);
