/* pmu_stat's metrics: which are shown, and their values. */
#include "base/file.h"
#include "commands/perf/stat_report.h"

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

double stat_metrics_value(const struct stat_report *report,
			  const struct metric *metric,
			  const struct share *share, uint64_t time_ns)
{
	struct lookup lookup = { &report->breakdown, share };
	struct error err;
	double value;

	if (!metric_evaluate(&report->metrics, metric,
			     stat_report_seconds(time_ns), find_count, &lookup,
			     &value, &err))
		warnings_add_damage(&report->request->warnings, "%s", err.text);
	return value;
}

static bool show_metric(struct stat_report *report, struct metric *metric,
			struct error *err)
{
	enum {
		SHOWN_MAX = 64
	};

	array_each (shown, &report->shown)
		if (*shown == metric)
			return true;
	if (report->shown.count == SHOWN_MAX)
		return error_usage(err, "the limit is %d metrics", SHOWN_MAX);
	return array_add(&report->shown, metric) || error_no_memory(err);
}

static bool add_metrics(struct stat_report *report, const char *name,
			struct error *err)
{
	bool found = false;

	array_each (metric, &report->metrics.list) {
		if (name ? !metric_is_called(metric, name) : metric->built_in)
			continue;
		found = true;
		if (!metric_add_events(&report->metrics, metric,
				       &report->events, err) ||
		    !show_metric(report, metric, err))
			return false;
	}
	return found ||
	       error_usage(err,
			   "there is no metric \"%s\"; pmu_list has "
			   "those built in, and --metrics-file adds more",
			   name);
}

bool stat_metrics_choose(struct stat_report *report, struct error *err)
{
	const struct args *args = &report->request->args;
	const char *file = args_value(args, "metrics-file");
	AUTO_FREE char *path = file ? file_expand_path(file) : NULL;

	if (file && !path)
		return error_no_memory(err);
	if (!metrics_init(&report->metrics, err) ||
	    (path && !metrics_load(&report->metrics, path, err)))
		return false;
	if (path && !args_has(args, "metrics"))
		return add_metrics(report, NULL, err);
	array_each (given, &args->options) {
		if (!string_is(given->option->name, "metrics"))
			continue;
		for (char *rest = given->value, *name;
		     (name = strsep(&rest, ", "));)
			if (*name && !add_metrics(report, name, err))
				return false;
	}
	return true;
}

bool stat_metrics_add_free(struct stat_report *report, struct error *err)
{
	array_each (metric, &report->metrics.list)
		if (metric->built_in &&
		    isfinite(stat_metrics_value(report, metric,
						&report->breakdown.total,
						report->table->elapsed_ns)) &&
		    !show_metric(report, metric, err))
			return false;
	return true;
}
