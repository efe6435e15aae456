/* Whether this user may open an event, found by opening it in our process. */
#pragma once

#include "perf/event/event.h"

/* From best to worst. */
enum trial_status {
	TRIAL_AVAILABLE,
	TRIAL_USER_ONLY,
	TRIAL_NOT_PERMITTED,
	TRIAL_NOT_SUPPORTED,
};

struct trial {
	enum trial_status status;
	char remedy[256]; /* empty if it is available */
};

/* Try each of EVENTS, and return the worst result. Nothing stays open. */
struct trial trial_events(const struct events *events);

struct trial trial_result(enum trial_status status, const char *remedy);
const char *trial_status_name(enum trial_status status);
