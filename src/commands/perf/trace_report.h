/* The answer of pmu_trace: as text, as data, and as a file for Perfetto. */
#pragma once

#include "commands/perf/pmu_common.h"
#include "perf/pt/flow.h"

struct trace_report {
	struct request *request;
	struct capture capture;
	struct flow flow;
	uint64_t limit; /* show the last so many slices of each thread */
	uint64_t depth; /* show so many levels of calls */
};

bool trace_report_answer(const struct trace_report *report, struct error *err);

/* Write all of FLOW to FILE as Chrome's trace events, and commit it. */
bool trace_chrome_write(const struct flow *flow, struct output *file,
			struct error *err);
