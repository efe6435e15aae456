/* The answer of pmu_stat: its rows, and their text and data forms. */
#pragma once

#include "commands/perf/pmu_common.h"
#include "diagnose/user_frame.h"
#include "perf/event/metric.h"
#include "perf/stat/breakdown.h"

enum { STAT_METRICS_MAX = 64 };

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
	const struct metric *shown[STAT_METRICS_MAX];
	size_t shown_count;
};

/* A share, with all that the answer says about it. */
struct stat_row {
	const struct share *share;

	double values[TABLE_EVENTS_MAX];  /* in each event's unit, or NAN */
	double metrics[STAT_METRICS_MAX]; /* those that are shown, or NAN */
	struct start_function start;

	/* Only a living coroutine has these. */
	size_t id;
	const char *state; /* NULL if it is unknown */
	struct user_frame frame;
};

struct stat_row stat_row_of(const struct stat_report *report,
			    const struct share *share);

/* Show the metrics that the options ask for, and add the events they need. */
bool stat_metrics_choose(struct stat_report *report, struct error *err);

/* Also show each built-in metric, such as IPC, whose events were counted. */
bool stat_metrics_add_built_in(struct stat_report *report, struct error *err);

static inline double stat_report_seconds(uint64_t nanoseconds)
{
	return (double)nanoseconds / 1e9;
}

static inline const char *stat_report_mode(const struct table *table)
{
	return table->flags & TABLE_EXACT ? "exact" : "sample";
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

/* Answer for a core that has no table, with the kernel's CPU times. */
void stat_times_answer(struct request *request, const struct target *target);
