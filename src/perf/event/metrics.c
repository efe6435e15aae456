/* The set of metrics: the built-in ones, and those loaded from files. */
#include "perf/event/metric.h"

#include "base/json_file.h"
#include "base/real_number.h"
#include "perf/event/terms.h"

#include <stdio.h>

enum {
	FILE_SIZE_MAX = 4 << 20,
	METRICS_MAX = 4096,
};

enum key { NAME, EXPRESSION, DESCRIPTION, GROUPS, SCALE_UNIT, KEYS };

static const char *const keys[KEYS] = { "MetricName", "MetricExpr",
					"BriefDescription", "MetricGroup",
					"ScaleUnit" };

static const char *const built_in[][KEYS] = {
	{ "IPC", "instructions / cycles", "Instructions in each cycle" },
	{ "ddrc_read_bandwidth", "hisi_sccl_ddrc@flux_rd@ * 32 / duration_time",
	  "Reads from memory, on Kunpeng", "ddrc", "1e-6MB/s" },
	{ "ddrc_write_bandwidth",
	  "hisi_sccl_ddrc@flux_wr@ * 32 / duration_time",
	  "Writes to memory, on Kunpeng", "ddrc", "1e-6MB/s" },
};

static void metric_fini(struct metric *metric)
{
	free(metric->name);
	free(metric->expression);
	free(metric->description);
	free(metric->groups);
}

struct metric *metrics_find(const struct metrics *metrics, const char *name)
{
	array_each (metric, &metrics->list)
		if (strcasecmp(metric->name, name) == 0)
			return metric;
	return NULL;
}

bool metric_is_called(const struct metric *metric, const char *name)
{
	size_t length = strlen(name);

	for (const char *at = metric->groups ?: ""; *at && length;
	     at += strcspn(at, ";")) {
		at += strspn(at, "; ");
		if (strncasecmp(at, name, length) == 0 &&
		    strchr(";", at[length + strspn(at + length, " ")]))
			return true;
	}
	return strcasecmp(metric->name, name) == 0;
}

static bool read_scale(struct metric *metric, const char *text,
		       struct error *err)
{
	const char *unit = text;

	metric->scale = 1;
	if (!text)
		return true;
	if (!real_parse(&unit, &metric->scale) || *unit == ',')
		return error_usage(err,
				   "ScaleUnit must be a number and a unit, "
				   "such as 100%% or 1.5e-6MB, not \"%s\"",
				   text);
	return snprintf(metric->unit, sizeof(metric->unit), "%s",
			unit + strspn(unit, " ")) <= METRIC_UNIT_MAX ||
	       error_usage(err, "the unit in ScaleUnit is longer than %d bytes",
			   METRIC_UNIT_MAX);
}

static bool copy(char **to, const char *from)
{
	return !from || (*to = strdup(from));
}

static bool add(struct metrics *metrics, const char *const values[KEYS],
		bool is_built_in, struct error *err)
{
	CLEANUP(metric_fini) struct metric metric = { .built_in = is_built_in };
	struct metric *old = metrics_find(metrics, values[NAME]);

	if (!read_scale(&metric, values[SCALE_UNIT], err))
		return false;
	if (!old && metrics->list.count == METRICS_MAX)
		return error_usage(err, "there are more than %d metrics",
				   METRICS_MAX);
	if (!copy(&metric.name, values[NAME]) ||
	    !copy(&metric.expression, values[EXPRESSION]) ||
	    !copy(&metric.description, values[DESCRIPTION]) ||
	    !copy(&metric.groups, values[GROUPS]) ||
	    (!old && !array_add(&metrics->list, metric)))
		return error_no_memory(err);
	if (old) {
		metric_fini(old);
		*old = metric;
	}
	metric = (struct metric){ 0 };
	return true;
}

bool metrics_init(struct metrics *metrics, struct error *err)
{
	*metrics = (struct metrics){ 0 };
	for (size_t i = 0; i < COUNT_OF(built_in); i++)
		if (!add(metrics, built_in[i], true, err))
			return false;
	return true;
}

void metrics_fini(struct metrics *metrics)
{
	array_each (metric, &metrics->list)
		metric_fini(metric);
	array_fini(&metrics->list);
}

/* If ENTRY is a metric and not an event, add it and count it in FOUND. */
static bool add_entry(struct metrics *metrics, const json_t *entry,
		      size_t *found, struct error *err)
{
	const char *values[KEYS] = { 0 };

	if (!json_object_get(entry, keys[EXPRESSION]))
		return true;
	for (enum key key = 0; key < KEYS; key++) {
		const json_t *value = json_object_get(entry, keys[key]);

		if (!value || json_is_null(value))
			continue;
		if (!json_is_string(value))
			return error_usage(
				err, "%s must be a string, in double quotes",
				keys[key]);

		/* Trimming in place is safe: nothing reads the value again. */
		values[key] = terms_trim((char *)json_string_value(value));
		if (!*values[key])
			values[key] = NULL;
	}
	if (!values[NAME] || !values[EXPRESSION])
		return error_usage(err, "the metric needs a %s",
				   keys[values[NAME] ? EXPRESSION : NAME]);
	++*found;
	return add(metrics, values, false, err) ||
	       error_wrap(err, "%s", values[NAME]);
}

static bool add_file(struct metrics *metrics, const json_t *file,
		     struct error *err)
{
	size_t found = 0;

	if (!add_entry(metrics, file, &found, err))
		return false;
	for (size_t i = 0; i < json_array_size(file); i++)
		if (!add_entry(metrics, json_array_get(file, i), &found, err))
			return error_wrap(err, "entry %zu", i + 1);
	return found || error_usage(err, "there is no metric; write an array "
					 "of objects with MetricName and "
					 "MetricExpr");
}

bool metrics_load(struct metrics *metrics, const char *path, struct error *err)
{
	json_auto_t *file =
		json_file_load(path, JSON_FILE_PLAIN, FILE_SIZE_MAX,
			       "keep only the metrics that you need", err);

	return file &&
	       (add_file(metrics, file, err) || error_wrap(err, "%s", path));
}
