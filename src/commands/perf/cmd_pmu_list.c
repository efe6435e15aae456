/* pmu_list: the events and metrics of this machine, and whether they open. */
#include "commands/command.h"

#include "perf/event/catalog.h"
#include "perf/event/metric.h"
#include "perf/event/sysfs.h"
#include "perf/event/trial_open.h"

#include <fnmatch.h>

enum { NAME_WIDTH = 36 };

/* An event, a metric, or in text all the events of one subsystem. */
struct list_row {
	const char *kind, *name;
	const char *description; /* may be NULL */
	struct trial trial;
	const struct event_part *part; /* an event's first; may be NULL */
	const struct metric *metric;   /* NULL for an event */
};

struct listing {
	struct request *request;
	const char *pattern; /* may be NULL */

	/* Only text uses these. */
	bool by_subsystem; /* count the numerous events, and do not list them */
	const char *heading;	      /* the last one written */
	ARRAY(struct trial) remedies; /* to write at the end, once each */
};

static void write_row(struct listing *listing, const struct list_row *row)
{
	struct text *out = listing->request->text;
	size_t length = strlen(row->name);
	bool is_new_remedy = *row->trial.remedy;

	if (!string_is(listing->heading, row->kind))
		text_printf(out, "%s:\n", row->kind);
	listing->heading = row->kind;
	text_add_between(out, "  ", row->name, "");
	text_printf(out, "%*s %-*s",
		    length < NAME_WIDTH ? NAME_WIDTH - (int)length : 0, "",
		    row->description ? 16 : 0,
		    trial_status_name(row->trial.status));
	text_add_between(out, "", row->description ?: "", "\n");
	array_each (other, &listing->remedies)
		is_new_remedy &= !string_is(other->remedy, row->trial.remedy);
	if (is_new_remedy)
		no_memory_unless(array_add(&listing->remedies, row->trial));
}

static void emit_row(struct listing *listing, const struct list_row *row)
{
	struct emitter *to = listing->request->emitter;
	const struct metric *metric = row->metric;
	const struct event_part *part = row->part;
	enum trial_status status = row->trial.status;
	bool opens = status <= TRIAL_USER_ONLY;

	emit_object(to, NULL);
	emit_string(to, "name", row->name);
	if (metric) {
		emit_string(to, "groups", metric->groups);
		emit_string(to, "expression", metric->expression);
		emit_string(to, "unit", *metric->unit ? metric->unit : NULL);
	} else {
		emit_string(to, "kind", row->kind);
		emit_integer_if(to, "type", part, part ? part->type : 0);
		emit_address_if(to, "config", part, part ? part->config[0] : 0);
	}
	/* If it is refused for one of these reasons, the other is unknown. */
	emit_bool_if(to, "supported", status != TRIAL_NOT_PERMITTED, opens);
	emit_bool_if(to, "permitted", status != TRIAL_NOT_SUPPORTED, opens);
	emit_string(to, "status", trial_status_name(status));
	emit_string(to, "remedy",
		    *row->trial.remedy ? row->trial.remedy : NULL);
	emit_string(to, "description", row->description);
	emit_end(to);
}

static void show_row(struct listing *listing, const struct list_row *row)
{
	(listing->request->emitter ? emit_row : write_row)(listing, row);
}

static bool matches(const struct listing *listing, const char *name)
{
	const char *pattern = listing->pattern;

	if (!pattern)
		return true;
	return name && (sysfs_is_glob(pattern)
				? fnmatch(pattern, name, FNM_CASEFOLD) == 0
				: strcasestr(name, pattern) != NULL);
}

/*
 * The result for a name that did not resolve. A usage error means that the user
 * must add a term. After any other error, we do not know if the event exists.
 */
static struct trial unresolved(const struct listing *listing,
			       const struct error *cause)
{
	if (cause->kind != ERROR_USAGE)
		warnings_add_damage(&listing->request->warnings, "%s",
				    cause->text);
	return trial_result(TRIAL_NOT_SUPPORTED, cause->text);
}

/* There are thousands of these, and closing a tracepoint takes tens of ms. */
static bool is_numerous(enum event_kind kind)
{
	return kind == EVENT_NATIVE || kind == EVENT_TRACEPOINT;
}

/* Try one event for all of KIND. Avoid ftrace's, which have their own rules. */
static struct trial try_kind(const struct listing *listing,
			     const struct catalog *catalog,
			     enum event_kind kind)
{
	CLEANUP(events_fini) struct events events = { 0 };
	struct error err = { .kind = ERROR_USAGE };

	array_each (entry, &catalog->list)
		if (entry->kind == kind &&
		    !string_starts(entry->name, "ftrace:") &&
		    events_add(&events, entry->name, &err))
			return trial_events(&events);
	return unresolved(listing, &err);
}

/* Try ROW's event, and show it. */
static void show_event(struct listing *listing, struct list_row *row)
{
	CLEANUP(events_fini) struct events events = { 0 };
	struct error cause;

	if (events_add(&events, row->name, &cause)) {
		row->trial = trial_events(&events);
		row->part = events.list.items->parts.items;
	} else {
		row->trial = unresolved(listing, &cause);
	}
	show_row(listing, row);
}

/* Show one row for the subsystem that starts at FIRST, and return its size. */
static size_t show_subsystem(struct listing *listing,
			     const struct catalog *catalog,
			     const struct catalog_entry *first,
			     struct list_row row)
{
	AUTO_TEXT struct text name = { 0 };
	AUTO_TEXT struct text size = { 0 };
	size_t length = strcspn(first->name, ":") + 1;
	size_t count = 1;

	while (first + count <= array_last(&catalog->list) &&
	       strncmp(first->name, first[count].name, length) == 0)
		count++;
	text_printf(&name, "%.*s*", (int)length, first->name);
	text_printf(&size, "%zu event%s", count, plural(count));
	row.name = text_string(&name);
	row.description = text_string(&size);
	show_row(listing, &row);
	return count;
}

static bool list_events(struct listing *listing, struct error *err)
{
	struct request *request = listing->request;
	CLEANUP(catalog_fini) struct catalog catalog;
	struct list_row row = { 0 };

	if (!catalog_init(&catalog, EVENT_TRACEPOINT, &request->warnings, err))
		return false;
	array_each (entry, &catalog.list) {
		const char *kind = event_kind_name(entry->kind);

		if (!matches(listing, entry->name))
			continue;
		if (is_numerous(entry->kind) && row.kind != kind)
			row.trial = try_kind(listing, &catalog, entry->kind);
		row = (struct list_row){ kind, entry->name, entry->description,
					 row.trial };
		if (!is_numerous(entry->kind))
			show_event(listing, &row);
		else if (listing->by_subsystem)
			entry += show_subsystem(listing, &catalog, entry, row) -
				 1;
		else
			show_row(listing, &row);
		if (!output_flow(&request->output, err))
			return false;
	}
	return true;
}

static void show_metric(struct listing *listing, const struct metrics *metrics,
			const struct metric *metric)
{
	CLEANUP(events_fini) struct events events = { 0 };
	struct list_row row = { "metric", metric->name, metric->description,
				.metric = metric };
	struct error cause;

	row.trial = metric_add_events(metrics, metric, &events, &cause)
			    ? trial_events(&events)
			    : unresolved(listing, &cause);
	show_row(listing, &row);
}

static bool list_metrics(struct listing *listing, struct error *err)
{
	CLEANUP(metrics_fini) struct metrics metrics;

	if (!metrics_init(&metrics, err))
		return false;
	array_each (metric, &metrics.list)
		if (matches(listing, metric->name) ||
		    matches(listing, metric->groups))
			show_metric(listing, &metrics, metric);
	return true;
}

static bool emit_all(struct listing *listing, struct error *err)
{
	struct emitter *to = listing->request->emitter;

	emit_array(to, "events");
	if (!list_events(listing, err))
		return false;
	emit_end(to);
	emit_array(to, "metrics");
	if (!list_metrics(listing, err))
		return false;
	emit_end(to);
	return true;
}

static bool write_all(struct listing *listing, struct error *err)
{
	struct text *out = listing->request->text;

	listing->by_subsystem = !listing->pattern;
	if (!list_events(listing, err) || !list_metrics(listing, err))
		return false;
	if (!listing->heading)
		text_add(out, "No event or metric matches; pmu_list alone "
			      "shows what there is.\n");
	if (listing->remedies.count)
		text_add(out, "\n");
	array_each (trial, &listing->remedies) {
		text_printf(out, "%s: ", trial_status_name(trial->status));
		text_add_between(out, "", trial->remedy, "\n");
	}
	return true;
}

static bool run(struct request *request, struct error *err)
{
	struct listing listing = { .request = request };

	if (!request_limit_operands(request, 1, err))
		return false;
	array_each (word, &request->args.words)
		listing.pattern = word->text;

	bool ok = (request->emitter ? emit_all : write_all)(&listing, err);

	array_fini(&listing.remedies);
	return ok;
}

const struct command command_pmu_list = {
	.name = "pmu_list",
	.operands = "[PATTERN]",
	.summary = "List this machine's events, and whether you may open them.",
	.description =
		"PATTERN is part of a name, or a glob; case is ignored. Without it, tracepoints\n"
		"and the CPU's own events are counted, not listed. For each of those two kinds,\n"
		"one event is opened as a test for all. The built-in metrics come last. This\n"
		"command needs no target.",
	.options = (const struct option[]){ { 0 } },
	.run = run,
};
