/* Gathers the rows of pmu_stat, and chooses the metrics that they have. */
#include "commands/perf/stat_report.h"
#include "base/file.h"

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

/* METRIC for SHARE, which lasted TIME_NS; or NAN. */
static double evaluate(const struct stat_report *report,
		       const struct metric *metric, const struct share *share,
		       uint64_t time_ns)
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

struct stat_row stat_row_of(const struct stat_report *report,
			    const struct share *share)
{
	const struct coro *coro = share->coro;
	struct stat_row row = { .share = share };

	for (size_t i = 0; i < report->table->event_count; i++)
		row.values[i] = breakdown_value(&report->breakdown, share, i);
	for (size_t i = 0; i < report->shown_count; i++)
		row.metrics[i] = evaluate(report, report->shown[i], share,
					  share->is_interval
						  ? share->key - share->since_ns
						  : report->table->elapsed_ns);
	row.start = pmu_start_function(report->view, share->kind, share->start);
	if (coro) {
		row.id = snapshot_id(report->view->snapshot, coro);
		row.state = coro_state_name(coro->state);
		row.frame = user_frame_find(coro->stack);
	}
	return row;
}

static bool show_metric(struct stat_report *report, const struct metric *metric,
			struct error *err)
{
	for (size_t i = 0; i < report->shown_count; i++)
		if (report->shown[i] == metric)
			return true;
	if (report->shown_count == STAT_METRICS_MAX)
		return error_usage(err, "the limit is %d metrics",
				   STAT_METRICS_MAX);
	report->shown[report->shown_count++] = metric;
	return true;
}

/* Add the metric or the group NAME. NULL means all of --metrics-file. */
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
			   "there is no metric \"%s\"; pmu_list shows the "
			   "built-in ones, and --metrics-file adds more",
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

bool stat_metrics_add_built_in(struct stat_report *report, struct error *err)
{
	array_each (metric, &report->metrics.list)
		if (metric->built_in &&
		    isfinite(evaluate(report, metric, &report->breakdown.total,
				      report->table->elapsed_ns)) &&
		    !show_metric(report, metric, err))
			return false;
	return true;
}
