/* Whether this user may open an event, found by trying it on ourselves. */
#pragma once

#include "event/event.h"

/* From best to worst. */
enum probe_status {
	PROBE_AVAILABLE,
	PROBE_USER_ONLY,
	PROBE_NOT_PERMITTED,
	PROBE_NOT_SUPPORTED,
};

struct probe {
	enum probe_status status;
	char remedy[256]; /* empty if it is available */
};

/* The worst of EVENTS. Nothing is counted, and nothing stays open. */
struct probe probe_events(const struct events *events);

struct probe probe_result(enum probe_status status, const char *remedy);
const char *probe_status_name(enum probe_status status);
