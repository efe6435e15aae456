/* An undecoded trace, with all that decoding it needs. */
#pragma once

#include "perf/record/aux_streams.h"

/* Saved traces store these numbers. */
enum capture_source {
	SOURCE_PT,
	SOURCE_STEP,
};

/* A coroutine that was in the snapshot. */
struct known_coroutine {
	uint64_t address, start;
	uint64_t kind;
};

/* A zeroed one is empty. */
struct capture {
	enum capture_source source;
	uint32_t cpu; /* CPUID's signature, for the errata; 0 if unknown */
	uint64_t switch_at; /* the address of the switch function */
	ARRAY(struct known_coroutine) coroutines; /* by address */
	bool listed_after_trace; /* the snapshot was taken after the trace */
	struct aux_streams streams;

	struct target *target; /* for its modules */
	bool owns_target;
};

void capture_fini(struct capture *capture);

/* Fill CAPTURE's list of coroutines from SNAPSHOT, which may be NULL. */
bool capture_list_coroutines(struct capture *capture,
			     const struct snapshot *snapshot,
			     struct error *err);
