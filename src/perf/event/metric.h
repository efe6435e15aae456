/* Formulas over events, as perf's JSON files define them. */
#pragma once

#include "perf/event/event.h"

enum {
	METRIC_UNIT_MAX = 47 /* perf has units as long as "percent of cycles" */
};

struct metric {
	char *name, *expression;
	char *description, *groups; /* may be NULL */
	char unit[METRIC_UNIT_MAX + 1];
	double scale;
	bool built_in;
};

struct metrics {
	ARRAY(struct metric) list;
};

/* Start with the built-in metrics. Call metrics_fini even after a failure. */
bool metrics_init(struct metrics *metrics, struct error *err);
void metrics_fini(struct metrics *metrics);

/*
 * Add the metrics of a JSON file. They replace earlier ones of the same name.
 * Expressions are checked later, by metric_add_events, so that one bad
 * expression does not make the whole file unusable.
 */
bool metrics_load(struct metrics *metrics, const char *path, struct error *err);

/* The metric called NAME, ignoring case, or NULL. */
struct metric *metrics_find(const struct metrics *metrics, const char *name);

/* Whether NAME names METRIC or one of its groups, ignoring case. */
bool metric_is_called(const struct metric *metric, const char *name);

/* Add the events that METRIC needs, with those of the metrics that it uses. */
bool metric_add_events(const struct metrics *metrics,
		       const struct metric *metric, struct events *events,
		       struct error *err);

/* The count of the event NAME in its own unit, or NAN if there is none. */
typedef double metric_lookup(const void *context, const char *name);

/* OUT is in METRIC's unit. It is NAN if the value is unknown, or on failure. */
bool metric_evaluate(const struct metrics *metrics, const struct metric *metric,
		     double seconds, metric_lookup *lookup, const void *context,
		     double *out, struct error *err);
