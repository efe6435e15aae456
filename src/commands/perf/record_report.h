/* The answer of pmu_record, as text or as data. */
#pragma once

#include "commands/perf/pmu_common.h"
#include "perf/record/symbolize.h"

struct record_report {
	struct request *request;
	struct view *view;
	const struct table *table;
	struct recorder recorder; /* its coroutines are busiest first */
	struct symbolizer symbolizer;
	struct events events;
	uint64_t limit;
};

void record_report_fini(struct record_report *report);

/* Name and rank what has been recorded, and warn of what it lacks. */
bool record_report_prepare(struct record_report *report, struct error *err);

/* The first line of the text. */
void record_report_write_heading(const struct record_report *report);

/* The top coroutines and functions, or in JSON every stack. */
bool record_report_answer(struct record_report *report, struct error *err);

/* Each sample, for --raw. */
bool record_samples_answer(struct record_report *report, struct error *err);
