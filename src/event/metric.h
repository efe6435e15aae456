/* Formulas over events, as perf's JSON files define them. */
#pragma once

#include "event/event.h"

struct metric {
	char *name, *expression;
	char *description, *groups; /* may be NULL */
	char unit[EVENT_UNIT_MAX + 1];
	double scale;
	bool built_in;
};

struct metrics {
	ARRAY(struct metric) list;
};

/* Start with those that are built in. It needs metrics_fini after a failure. */
bool metrics_init(struct metrics *metrics, struct error *err);
void metrics_fini(struct metrics *metrics);

/* Add those of a JSON file. They replace earlier ones of the same name. */
bool metrics_load(struct metrics *metrics, const char *path, struct error *err);

/* Whether NAME is METRIC's or that of one of its groups, in any case. */
bool metric_is_called(const struct metric *metric, const char *name);

/* Add to EVENTS all that METRIC needs, through other metrics too. */
bool metric_add_events(const struct metrics *metrics,
		       const struct metric *metric, struct events *events,
		       struct error *err);

/* The count of the event NAME in its own unit, or NAN if there is none. */
typedef double metric_lookup(const void *context, const char *name);

/* In METRIC's unit. NAN where it cannot be known. */
double metric_evaluate(const struct metrics *metrics,
		       const struct metric *metric, double seconds,
		       metric_lookup *lookup, const void *context);
