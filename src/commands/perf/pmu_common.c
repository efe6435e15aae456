#include "commands/perf/pmu_common.h"

#include "base/clock.h"
#include "commands/coro/describe.h"
#include "perf/collector/event_attrs.h"
#include "perf/collector/system.h"
#include "perf/stat/breakdown.h"
#include "perf/window/planner.h"

#include <errno.h>

enum { ROWS_IN_TEXT = 20 };

bool pmu_parse(const struct request *request, struct events *events,
	       struct plan *plan, struct error *err)
{
	const struct args *args = &request->args;
	const char *cpus = args_value(args, "cpu");

	array_each (given, &args->options)
		if (events && string_is(given->option->name, "events") &&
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

bool pmu_choose(struct view *view, const struct filter *filter, struct map *out,
		struct error *err)
{
	CLEANUP(descriptors_fini)
	struct descriptors descriptors = { .target = view->target };
	CLEANUP(selection_fini) struct selection chosen = { 0 };

	if (!view->snapshot)
		return error_set(err, "there are no coroutines to filter: %s",
				 view->why_not.text);
	view->identities.snapshot = view->snapshot;
	if (!filter_apply_to(filter, &view->identities, &descriptors, &chosen,
			     err))
		return false;
	array_each (id, &chosen.ids)
		if (!map_put(out, selection_coro(&chosen, *id)->address, out))
			return error_no_memory(err);
	return true;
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

static const struct {
	enum table_flags flag;
	const char *warning;
} losses[] = {
	{ TABLE_THROTTLED,
	  "the kernel throttled the sampling, so counts may be too low; raise "
	  "kernel.perf_event_max_sample_rate" },
	{ TABLE_FULL, "the table is full, so some counts are unattributed" },
	{ TABLE_LOST_ROWS, "some rows of the table are damaged, so their "
			   "counts are unattributed" },
	{ TABLE_MISSED_THREADS, "exact mode has no hardware counts for threads "
				"that began in the window; use --mode sample" },
};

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
	for (size_t i = 0; i < COUNT_OF(losses); i++)
		if (table->flags & losses[i].flag)
			warnings_add_damage(warnings, "%s", losses[i].warning);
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

struct event_status pmu_event_status(const struct table_event *event,
				     const struct events *events)
{
	if (event->error)
		return (struct event_status){ event, planner_error_label(event),
					      planner_remedy(event, events) };
	return (struct event_status){
		event, breakdown_has_count(event) ? "counted" : "not counted",
		NULL
	};
}

void pmu_emit_event_status(struct event_status status, struct emitter *to)
{
	emit_string(to, "name", status.event->name);
	emit_bool(to, "supported", !status.event->error);
	emit_string(to, "status", status.label);
	emit_string(to, "remedy", status.remedy);
	emit_bool(to, "user_only",
		  (status.event->flags & EVENT_USER_ONLY) != 0);
}

struct start_function pmu_start_function(struct view *view, enum coro_kind kind,
					 uint64_t address)
{
	struct start_function start = { kind, address, NULL };

	if (view->snapshot)
		start.name = describe_start(view->snapshot,
					    &(struct coro){ .start = address });
	return start;
}

void pmu_write_start(struct start_function start, struct text *out)
{
	if (start.kind != CORO_USER)
		text_add(out, coro_kind_name(start.kind));
	else if (start.name)
		text_add_printable(out, start.name);
	else
		text_add_hex(out, start.address);
}

void pmu_emit_start(struct start_function start, struct emitter *to)
{
	emit_string(to, "kind", coro_kind_name(start.kind));
	emit_string(to, "start", start.name);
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
