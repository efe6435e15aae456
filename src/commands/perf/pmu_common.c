#include "commands/perf/pmu_common.h"

#include "base/clock.h"
#include "commands/coro/describe.h"
#include "perf/collector/event_attrs.h"
#include "perf/collector/system.h"
#include "perf/stat/breakdown.h"
#include "perf/window/planner.h"

#include <errno.h>
#include <inttypes.h>

enum {
	ROWS_IN_TEXT = 20
};

bool pmu_parse(const struct request *request, struct events *events,
	       struct plan *plan, struct error *err)
{
	const struct args *args = &request->args;
	const char *cpus = args_value(args, "cpu");

	array_each (given, &args->options)
		if (string_is(given->option->name, "events") &&
		    !events_parse(events, given->value, err))
			return false;
	plan->system_wide = args_has(args, "all-cpus");
	plan->some_cpus = cpus != NULL;
	if (cpus && !cpus_parse(&plan->cpus, cpus))
		return error_usage(
			err, "--cpu needs a list such as 0-3,8, not \"%s\"",
			cpus);
	plan->duration_ns = 2 * SECOND;
	return args_time(args, "duration", &plan->duration_ns, err);
}

bool pmu_parse_limit(const struct request *request, uint64_t *out,
		     struct error *err)
{
	*out = request->emitter ? UINT64_MAX : ROWS_IN_TEXT;
	return args_limit(&request->args, out, err);
}

struct session pmu_session(struct request *request)
{
	return (struct session){ .attach = request->frontend->attach,
				 .known = request->frontend->known,
				 .control = request->frontend->control,
				 .warnings = &request->warnings };
}

static void warn_of_shortage(struct warnings *warnings,
			     const struct table *table)
{
	AUTO_TEXT struct text cause = { 0 };

	planner_write_fd_shortage(table, &cause);
	warnings_add(
		warnings,
		"the switches or exits of coroutines are not all followed: %s",
		text_string(&cause));
}

void pmu_warn(struct request *request, const struct table *table)
{
	struct warnings *warnings = &request->warnings;

	if (table->error == EMFILE)
		warn_of_shortage(warnings, table);
	if (planner_was_multiplexed(table))
		warnings_add_damage(
			warnings, "exact mode was given up, so some counts are "
				  "unattributed: the hardware counters are "
				  "shared, as with another profiler or the NMI "
				  "watchdog, or the CPUs are of two kinds");
	if (table->lost)
		warnings_add_damage(warnings,
				    "%" PRIu64
				    " samples were lost, since they came "
				    "faster than they could be read",
				    table->lost);
	if (table->flags & TABLE_THROTTLED)
		warnings_add_damage(
			warnings,
			"the kernel throttled the sampling, so counts "
			"may be too low; "
			"raise kernel.perf_event_max_sample_rate");
	if (table->flags & TABLE_FULL)
		warnings_add_damage(warnings,
				    "the table is full, so some counts are "
				    "unattributed");
	if (table->flags & TABLE_LOST_ROWS)
		warnings_add_damage(
			warnings,
			"some rows of the table are damaged, so their "
			"counts are unattributed");
	if (table->flags & TABLE_MISSED_THREADS)
		warnings_add_damage(
			warnings,
			"exact mode has no hardware counts of threads "
			"that began in the window; use --mode sample");
	for (size_t i = 0; i < table->event_count; i++)
		if (!table->events[i].error &&
		    (table->events[i].flags & EVENT_USER_ONLY))
			warnings_add(
				warnings,
				"only user mode is attributed: the kernel's "
				"part needs root, perf_event_paranoid below 2, "
				"or since Linux 5.8 CAP_PERFMON");
}

void pmu_warn_of_rate(struct request *request)
{
	unsigned frequency = attrs_frequency();

	if (frequency < ATTRS_USUAL_FREQUENCY)
		warnings_add(
			&request->warnings,
			"clocks and hardware events are sampled at only "
			"%u Hz, since kernel.perf_event_max_sample_rate is "
			"%" PRIu64,
			frequency, system_sample_rate_limit());
}

void pmu_emit_event(const struct table_event *event,
		    const struct events *events, struct emitter *to)
{
	emit_string(to, "name", event->name);
	emit(to, "supported", EMIT_BOOL, !event->error);
	emit_string(to, "status",
		    event->error		 ? planner_error_label(event)
		    : breakdown_has_count(event) ? "counted"
						 : "not counted");
	emit_string(to, "remedy",
		    event->error ? planner_remedy(event, events) : NULL);
	emit(to, "user_only", EMIT_BOOL, (event->flags & EVENT_USER_ONLY) != 0);
}

const char *pmu_start_name(struct view *view, uint64_t start)
{
	if (!view->snapshot || !start)
		return NULL;

	struct site *site = snapshot_site(view->snapshot, start, true);

	if (site && site_places(site))
		return describe_start(view->snapshot,
				      &(struct coro){ .start = start });
	warnings_add_damage(view->target->warnings,
			    "some names are left out, for lack of memory");
	return NULL;
}

void pmu_write_start(struct view *view, enum coro_kind kind, uint64_t start,
		     struct text *out)
{
	const char *name = kind == CORO_USER ? pmu_start_name(view, start)
					     : coro_kind_name(kind);

	if (name)
		text_add_printable(out, name);
	else
		text_add_hex(out, start);
}

void pmu_write_number(uint64_t number, struct text *out)
{
	uint64_t unit = 1;

	while (number / unit >= 1000)
		unit *= 1000;
	text_add_decimal(out, number / unit);
	while ((unit /= 1000))
		text_printf(out, ",%03u", (unsigned)(number / unit % 1000));
}
