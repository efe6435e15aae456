/* Decodes Intel PT packets with libipt, into slices and their coroutines. */
#pragma once

#include "perf/pt/code.h"
#include "perf/pt/flow.h"

/* Fill a zeroed FLOW with CAPTURE's slices, moves and gaps. */
bool decoder_run(struct flow *flow, const struct capture *capture,
		 struct code *code, struct warnings *warnings,
		 struct error *err);
