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

/* Name the frames, sort the coroutines, and warn of what is missing. */
bool record_report_prepare(struct record_report *report, struct error *err);

struct spe_report;

/* Show the whole answer. SPE is NULL for events other than Arm SPE. */
bool record_report_answer(struct record_report *report,
			  const struct spe_report *spe, struct error *err);

/* Write the table of the functions that have samples of the event KIND. */
void record_functions_write(const struct profile *profile, unsigned kind,
			    uint64_t limit, struct text *out);

/* Show a row for each sample, for --raw. */
bool record_samples_list(struct record_report *report, struct error *err);

/* Write PART as a percentage of WHOLE, and end the cell. */
static inline void record_write_share(uint64_t part, uint64_t whole,
				      struct text *out)
{
	text_add_real(out, "%.1f%%\t", 100.0 * (double)part / (double)whole);
}
