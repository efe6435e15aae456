/* pmu_list. */
#include "commands/command.h"

#include "perf/event/catalog.h"
#include "perf/event/metric.h"
#include "perf/event/sysfs.h"
#include "perf/event/trial_open.h"

#include <fnmatch.h>

enum {
	NAME_WIDTH = 36
};

struct listing {
	struct request *request;
	const char *pattern; /* may be NULL */
	const char *heading; /* the last one printed */
	ARRAY(struct trial) remedies;
};

static bool matches(const struct listing *listing, const char *name)
{
	const char *pattern = listing->pattern;

	if (!pattern)
		return true;
	return name && (sysfs_is_glob(pattern)
				? fnmatch(pattern, name, FNM_CASEFOLD) == 0
				: strcasestr(name, pattern) != NULL);
}

static bool print_row(struct listing *listing, const char *heading,
		      const char *name, const struct trial *trial,
		      const char *note, struct error *err)
{
	struct text *text = listing->request->text;
	size_t length = strlen(name);
	bool is_new = *trial->remedy;

	if (!string_is(listing->heading, heading))
		text_printf(text, "%s:\n", heading);
	listing->heading = heading;
	text_add(text, "  ");
	text_add_printable(text, name);
	text_printf(text, "%*s %-*s",
		    length < NAME_WIDTH ? NAME_WIDTH - (int)length : 0, "",
		    note ? 16 : 0, trial_status_name(trial->status));
	text_add_printable(text, note ?: "");
	text_add(text, "\n");
	array_each (other, &listing->remedies)
		is_new &= !string_is(other->remedy, trial->remedy);
	if (is_new && !array_add(&listing->remedies, *trial))
		return error_no_memory(err);
	return true;
}

/* A refusal for one of the two reasons leaves the other unknown. */
static void emit_trial(struct emitter *to, const struct trial *trial)
{
	bool opens = trial->status <= TRIAL_USER_ONLY;

	emit(to, "supported",
	     trial->status == TRIAL_NOT_PERMITTED ? EMIT_NULL : EMIT_BOOL,
	     opens);
	emit(to, "permitted",
	     trial->status == TRIAL_NOT_SUPPORTED ? EMIT_NULL : EMIT_BOOL,
	     opens);
	emit_string(to, "status", trial_status_name(trial->status));
	emit_string(to, "remedy", *trial->remedy ? trial->remedy : NULL);
}

/* Unless it needs more of the user, it is not known whether it is there. */
static struct trial refusal(const struct listing *listing,
			    const struct error *cause)
{
	if (cause->kind != ERROR_USAGE)
		warnings_add_damage(&listing->request->warnings, "%s",
				    cause->text);
	return trial_result(TRIAL_NOT_SUPPORTED, cause->text);
}

static struct trial try_name(const struct listing *listing, const char *name)
{
	CLEANUP(events_fini) struct events events = { 0 };
	struct error cause;

	return events_add(&events, name, &cause) ? trial_events(&events)
						 : refusal(listing, &cause);
}

/* There are thousands of these, and closing a tracepoint takes tens of ms. */
static bool is_numerous(enum event_kind kind)
{
	return kind == EVENT_NATIVE || kind == EVENT_TRACEPOINT;
}

/* What perf_event_open takes, on the first device. */
static void emit_encoding(const struct listing *listing,
			  const struct catalog_entry *entry)
{
	struct emitter *to = listing->request->emitter;
	CLEANUP(events_fini) struct events events = { 0 };
	struct error cause;

	if (!is_numerous(entry->kind) &&
	    !events_add(&events, entry->name, &cause))
		refusal(listing, &cause);

	const struct event_part *part =
		events.list.count ? events.list.items->parts.items : NULL;

	emit(to, "type", part ? EMIT_INTEGER : EMIT_NULL,
	     part ? part->type : 0);
	emit(to, "config", part ? EMIT_ADDRESS : EMIT_NULL,
	     part ? part->config[0] : 0);
}

/* The one that stands for all of KIND. The kernel treats ftrace's apart. */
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
	return refusal(listing, &err);
}

/* Print one row for ENTRY's subsystem, if ENTRY is the last of it. */
static bool print_count(struct listing *listing, const struct catalog *catalog,
			const struct catalog_entry *entry,
			const struct trial *trial, struct error *err)
{
	AUTO_TEXT struct text name = { 0 };
	AUTO_TEXT struct text note = { 0 };
	size_t length = strcspn(entry->name, ":") + 1;
	size_t count = 0;

	if (entry != array_last(&catalog->list) &&
	    strncmp(entry->name, entry[1].name, length) == 0)
		return true;
	array_each (other, &catalog->list)
		count += strncmp(entry->name, other->name, length) == 0;
	text_printf(&name, "%.*s*", (int)length, entry->name);
	text_printf(&note, "%zu event%s", count, plural(count));
	if (name.failed || note.failed)
		return error_no_memory(err);
	return print_row(listing, event_kind_name(entry->kind),
			 text_string(&name), trial, text_string(&note), err);
}

static bool list_event(struct listing *listing, const struct catalog *catalog,
		       const struct catalog_entry *entry,
		       const struct trial *trial, struct error *err)
{
	struct emitter *to = listing->request->emitter;
	const char *kind = event_kind_name(entry->kind);

	if (!to && !listing->pattern && is_numerous(entry->kind))
		return print_count(listing, catalog, entry, trial, err);
	if (!to)
		return print_row(listing, kind, entry->name, trial,
				 entry->description, err);
	emit_object(to, NULL);
	emit_string(to, "name", entry->name);
	emit_string(to, "kind", kind);
	emit_encoding(listing, entry);
	emit_trial(to, trial);
	emit_string(to, "description", entry->description);
	emit_end(to);
	return true;
}

static bool list_events(struct listing *listing, struct error *err)
{
	struct request *request = listing->request;
	CLEANUP(catalog_fini) struct catalog catalog;
	const struct catalog_entry *previous = NULL;
	struct trial trial;

	if (!catalog_init(&catalog, EVENT_TRACEPOINT, &request->warnings, err))
		return false;
	array_each (entry, &catalog.list) {
		if (!matches(listing, entry->name))
			continue;
		if (!is_numerous(entry->kind))
			trial = try_name(listing, entry->name);
		else if (!previous || previous->kind != entry->kind)
			trial = try_kind(listing, &catalog, entry->kind);
		previous = entry;
		if (!list_event(listing, &catalog, entry, &trial, err) ||
		    !output_flow(&request->output, err))
			return false;
	}
	return true;
}

static bool list_metric(struct listing *listing, const struct metrics *metrics,
			const struct metric *metric, struct error *err)
{
	struct emitter *to = listing->request->emitter;
	CLEANUP(events_fini) struct events events = { 0 };
	struct error cause;
	struct trial trial = metric_add_events(metrics, metric, &events, &cause)
				     ? trial_events(&events)
				     : refusal(listing, &cause);

	if (!to)
		return print_row(listing, "metric", metric->name, &trial,
				 metric->description, err);
	emit_object(to, NULL);
	emit_string(to, "name", metric->name);
	emit_string(to, "groups", metric->groups);
	emit_string(to, "expression", metric->expression);
	emit_string(to, "unit", *metric->unit ? metric->unit : NULL);
	emit_trial(to, &trial);
	emit_string(to, "description", metric->description);
	emit_end(to);
	return true;
}

static bool list_metrics(struct listing *listing, struct error *err)
{
	CLEANUP(metrics_fini) struct metrics metrics;

	if (!metrics_init(&metrics, err))
		return false;
	array_each (metric, &metrics.list)
		if ((matches(listing, metric->name) ||
		     matches(listing, metric->groups)) &&
		    !list_metric(listing, &metrics, metric, err))
			return false;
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

static bool print_all(struct listing *listing, struct error *err)
{
	struct text *text = listing->request->text;

	if (!list_events(listing, err) || !list_metrics(listing, err))
		return false;
	if (!listing->heading)
		text_add(text, "No event or metric matches; pmu_list alone "
			       "shows what there is.\n");
	if (listing->remedies.count)
		text_add(text, "\n");
	array_each (trial, &listing->remedies) {
		text_printf(text, "%s: ", trial_status_name(trial->status));
		text_add_printable(text, trial->remedy);
		text_add(text, "\n");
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

	bool ok = request->emitter ? emit_all(&listing, err)
				   : print_all(&listing, err);

	array_fini(&listing.remedies);
	return ok;
}

const struct command command_pmu_list = {
	.name = "pmu_list",
	.operands = "[PATTERN]",
	.summary = "List this machine's events, and whether you may open them.",
	.description =
		"PATTERN is part of a name or a glob, in any case. Without it, "
		"tracepoints and\n"
		"the CPU's own events are only counted. One event of each of "
		"those two kinds is\n"
		"tried for all of them. The built-in metrics come last. It "
		"needs no target.",
	.options = (const struct option[]){ { 0 } },
	.run = run,
};
