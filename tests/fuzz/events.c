/*
 * Text as a list of events on a made-up sysfs, as a metric's expression, as a
 * file of metrics, and as the format of a device's term.
 */
#include "fuzz.h"

#include "../unit/support/fake_sysfs.h"
#include "perf/event/metric.h"
#include "perf/event/terms.h"

#include <math.h>

enum { METRICS_TRIED_MAX = 8 };

static struct fake_sysfs sysfs;

static void remove_sysfs(void)
{
	fake_sysfs_fini(&sysfs);
}

/* All that a plan takes on trust. */
static void check_events(const struct events *events)
{
	size_t parts = 0;

	array_each (event, &events->list) {
		EXPECT(*event->name && strlen(event->name) <= EVENT_NAME_MAX);
		EXPECT(!event->absent != !event->parts.count);
		parts += event->parts.count;
	}
	EXPECT(events->list.count <= EVENTS_MAX && parts <= EVENT_PARTS_MAX);
}

static double look_up(const void *context, const char *name)
{
	const struct events *events = context;

	array_each (event, &events->list)
		if (string_is(event->name, name))
			return (double)(event - events->list.items) * 1e10;
	EXPECT(!"an event that was added");
	return NAN;
}

static void try_metric(const struct metrics *metrics,
		       const struct metric *metric)
{
	CLEANUP(events_fini) struct events events = { 0 };
	struct error err;
	double value;

	EXPECT(metric_is_called(metric, metric->name));
	if (!metric_add_events(metrics, metric, &events, &err))
		return;
	check_events(&events);
	EXPECT(metric_evaluate(metrics, metric, 2, look_up, &events, &value,
			       &err));
	EXPECT(!isinf(value));
}

FUZZ(events)
{
	AUTO_FREE char *text = fuzz_string(data, size);
	CLEANUP(events_fini) struct events events = { 0 };
	CLEANUP(metrics_fini) struct metrics metrics;
	uint64_t config[EVENT_CONFIGS] = { 0 };
	struct error err;

	if (!*sysfs.root) {
		fake_sysfs_init_machine(&sysfs);
		atexit(remove_sysfs);
	}
	EXPECT(events_parse(&events, text, &err) || err.kind == ERROR_USAGE);
	check_events(&events);
	term_place(&(struct term){ "key", "5" }, text, config, &err);

	EXPECT(metrics_init(&metrics, &err));
	try_metric(&metrics,
		   &(struct metric){ (char[]){ "typed" }, text, .scale = 1 });

	size_t built_in = metrics.list.count;

	EXPECT(metrics_load(&metrics, fuzz_file(data, size), &err) ||
	       err.kind == ERROR_USAGE);
	for (size_t i = built_in;
	     i < metrics.list.count && i < built_in + METRICS_TRIED_MAX; i++)
		try_metric(&metrics, &metrics.list.items[i]);
}
