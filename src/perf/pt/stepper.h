/* Traces without Intel PT: single-steps one thread, and encodes its path. */
#pragma once

#include "perf/pt/capture.h"
#include "perf/pt/pt_config.h"
#include "perf/window/session.h"

struct step_limits {
	uint64_t switches, instructions; /* 0 for none */
	uint64_t duration_ns;
};

/*
 * Add a stream to CAPTURE. It traces the selected thread if that is one of
 * PLAN's schedulers, and otherwise the first of them. SESSION must be under a
 * debugger, and session_prepare must have been called.
 */
bool stepper_run(struct session *session, const struct plan *plan,
		 const struct pt_terms *terms, const struct step_limits *limits,
		 struct capture *capture, struct error *err);
