/* A trace without the hardware: step one thread, and encode its path. */
#pragma once

#include "perf/pt/capture.h"
#include "perf/pt/pt_config.h"
#include "perf/window/session.h"

struct step_limits {
	uint64_t switches, instructions; /* 0 for none */
	uint64_t duration_ns;
};

/*
 * Add a stream to CAPTURE, of the selected thread or else of the first
 * scheduler in the aimed PLAN. SESSION is prepared, under a debugger.
 */
bool stepper_run(struct session *session, const struct plan *plan,
		 const struct pt_terms *terms, const struct step_limits *limits,
		 struct capture *capture, struct error *err);
