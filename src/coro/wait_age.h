/* How long a coroutine has waited. Only evidence counts, never an estimate. */
#pragma once

#include "coro/snapshot.h"
#include "inferior/live/descriptors.h"

enum wait_evidence {
	WAIT_AGE_UNKNOWN,
	WAIT_AGE_TIMEOUT,  /* its timeout, less the time that is left */
	WAIT_AGE_SOCKET,   /* the time since its socket last carried data */
	WAIT_AGE_OBSERVED, /* we have seen it in this same wait for so long */
};

struct wait_age {
	enum wait_evidence from;
	uint64_t us;
	bool is_minimum; /* it may have waited longer */
};

/* CORO has been unwound, in a snapshot with SNAPSHOT_WAITS. */
struct wait_age wait_age_of(const struct snapshot *snapshot,
			    struct descriptors *descriptors,
			    const struct coro *coro);

/* NULL for WAIT_AGE_UNKNOWN. */
const char *wait_evidence_name(enum wait_evidence evidence);

/* For backtrace_take, whose trace this reads. In microseconds; 0 if unknown. */
uint64_t coro_read_timeout(struct snapshot *snapshot, const struct coro *coro);
