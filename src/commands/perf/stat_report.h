/* The answer of pmu_stat. */
#pragma once

#include "commands/perf/pmu_common.h"
#include "perf/event/metric.h"
#include "perf/stat/breakdown.h"

struct stat_report {
	struct request *request;
	struct view *view;
	const struct table *table;
	const char *why_outside; /* NULL if the table is the agent's */
	struct breakdown breakdown;
	enum split by;
	uint64_t limit;

	struct events events; /* those asked for; empty for an earlier table */
	struct metrics metrics;
	ARRAY(void *) shown; /* of struct metric */
};

/* Show the metrics that the options ask for, and add the events they need. */
bool stat_metrics_choose(struct stat_report *report, struct error *err);

/* Also show such as IPC, where its events happen to have been counted. */
bool stat_metrics_add_free(struct stat_report *report, struct error *err);

/* METRIC for SHARE, which lasted TIME_NS; or NAN. */
double stat_metrics_value(const struct stat_report *report,
			  const struct metric *metric,
			  const struct share *share, uint64_t time_ns);

static inline double stat_report_seconds(uint64_t nanoseconds)
{
	return (double)nanoseconds / 1e9;
}

static inline double stat_report_cost_percent(const struct table *table)
{
	return table->elapsed_ns ? 100.0 * (double)table->cost_ns /
					   (double)table->elapsed_ns
				 : 0;
}

/* Each shows the whole report. */
bool stat_text_write(struct stat_report *report, struct error *err);
bool stat_json_emit(struct stat_report *report, struct error *err);

/* The answer for a core with no table: the CPU times that the kernel noted. */
void stat_times_answer(struct request *request, const struct target *target);
