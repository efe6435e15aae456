#include "command/stat_report.h"

#include <math.h>

struct lookup {
	const struct breakdown *breakdown;
	const struct share *share;
};

static double find_count(const void *context, const char *name)
{
	const struct lookup *lookup = context;
	const struct table *table = lookup->breakdown->table;

	for (size_t i = 0; i < table->event_count; i++)
		if (string_is(table->events[i].name, name))
			return breakdown_value(lookup->breakdown, lookup->share,
					       i);
	return NAN;
}

double stat_report_metric(const struct stat_report *report,
			  const struct metric *metric,
			  const struct share *share, double seconds)
{
	return metric_evaluate(&report->metrics, metric, seconds, find_count,
			       &(struct lookup){ &report->breakdown, share });
}
